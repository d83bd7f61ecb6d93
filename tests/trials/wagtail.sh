#!/bin/sh
# Wagtail, with one rich-text page, on port 8000.
set -eu
PATH=$APPS/py/bin:$PATH
wagtail start trial
cd trial
echo 'WAGTAIL_ENABLE_UPDATE_CHECK = False; WAGTAIL_GRAVATAR_PROVIDER_URL = None' >>trial/settings/dev.py
cat >home/models.py <<'END'
from wagtail.fields import RichTextField
from wagtail.models import Page
class HomePage(Page):
    body = RichTextField(blank=True)
    content_panels = Page.content_panels + ["body"]
END
python manage.py makemigrations home
python manage.py migrate
DJANGO_SUPERUSER_PASSWORD=Corr3ct-horse-77 python manage.py createsuperuser --noinput --username admin --email root@example.test
exec python manage.py runserver --noreload 127.0.0.1:8000
