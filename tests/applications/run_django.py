"""Django's admin for the tests. Usage: run_django.py FOLDER PORT prepare|serve|seed|state [PASSWORD]"""

import json
import sys

import django
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.urls import path

FOLDER, PORT, STEP = sys.argv[1:4]
USERS = 250

settings.configure(
    DEBUG=True,
    SECRET_KEY="for tests only",
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{FOLDER}/site.db"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[
        f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
)
django.setup()
User = get_user_model()
ENROLLED = "enrolled"


@admin.display(boolean=True)
def second_factor(user: User) -> bool:
    """Django has none of its own, so a name that is not otherwise used stands for it."""
    return user.last_name == ENROLLED


columns = ("username", "email", "is_staff", "is_superuser", "is_active", "last_login", second_factor)
admin.site.get_model_admin(User).list_display = columns
urlpatterns = [path("admin/", admin.site.urls)]

if STEP == "prepare":
    call_command("migrate", verbosity=0)
elif STEP == "serve":
    call_command("runserver", "--noreload", f"127.0.0.1:{PORT}")
elif STEP == "seed":
    User.objects.create_superuser("admin", "root@example.test", sys.argv[4], last_name=ENROLLED)
    User.objects.bulk_create(
        User(username=f"user{n:03}", email=f"user{n:03}@example.test", is_superuser=n % 80 == 0) for n in range(1, USERS)
    )
    User.objects.filter(username__in=["user080", "user160"]).update(last_name=ENROLLED)
else:
    users = User.objects.all()
    print(json.dumps({user.username: [user.is_superuser, user.password, second_factor(user)] for user in users}))
