"""Gitea for the tests. Usage: run_gitea.py FOLDER PORT prepare|serve|seed|populate|state [PASSWORD]"""

import base64
import hmac
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path

FOLDER, PORT, STEP = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
ADMINISTRATOR = "secops"
SETTINGS = f"""
RUN_MODE=prod
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT={PORT}
ROOT_URL=http://127.0.0.1:{PORT}/
DISABLE_SSH=true
OFFLINE_MODE=true
[database]
DB_TYPE=sqlite3
[security]
INSTALL_LOCK=true
PASSWORD_HASH_ALGO=pbkdf2_v1
[cron.update_checker]
ENABLED=false
[picture]
DISABLE_GRAVATAR=true
[log]
LEVEL=Warn
"""
STATE = {
    "users": "select name, is_admin, prohibit_login, passwd from user",
    "unprotected": "select name from user where is_admin and id not in (select uid from two_factor)",
"repositories": "select name, owner_name, is_private from repository",
    "transfers": "select repo_id, recipient_id from repo_transfer",
    "collaborators": "select repo_id, user_id from collaboration",
    "runner_tokens": "select token from action_runner_token where is_active",
    "applications": "select name, client_secret from oauth2_application where uid > 0",
    "tokens": "select name, token_last_eight from access_token",
    "two_factor": "select uid, scratch_hash from two_factor",
}


def gitea(*arguments: str) -> None:
    """Gitea refuses to be root, so it runs as the owner of its folder."""
    owner = FOLDER.stat()
    subprocess.run(
        [FOLDER / "gitea", *arguments],
        cwd=FOLDER,
        env={"PATH": "/usr/bin:/bin", "HOME": str(FOLDER), "GITEA_WORK_DIR": str(FOLDER), "USER": "tester"},
        user=owner.st_uid,
        group=owner.st_gid,
        check=True,
    )


def prepare(password: str) -> None:
    shutil.copy(Path(sys.executable).with_name("gitea"), FOLDER)
    (FOLDER / "custom/conf").mkdir(parents=True)
    (FOLDER / "custom/conf/app.ini").write_text(SETTINGS)
    for path in FOLDER.rglob("*"):
        os.chown(path, FOLDER.stat().st_uid, FOLDER.stat().st_gid)
    gitea("migrate")
    account = ["--username", ADMINISTRATOR, "--password", password, "--email", "lead@example.test"]
    gitea("admin", "user", "create", "--admin", "--must-change-password=false", *account)


def api(password: str) -> Callable[..., None]:
    basic = base64.b64encode(f"{ADMINISTRATOR}:{password}".encode()).decode()
    headers = {"Content-Type": "application/json", "Authorization": f"Basic {basic}"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(method: str, path: str, **body: object) -> None:
        address = f"http://127.0.0.1:{PORT}/api/v1{path}"
        opener.open(urllib.request.Request(address, json.dumps(body).encode(), headers, method=method)).close()

    return send


def seed(password: str) -> None:
    send = api(password)
    for name in ("user001", "user002", "user003"):
        send("POST", "/admin/users", username=name, email=f"{name}@example.test", password="Seed-pass-1234")
    for name in ("infra", "payment-service", "scratch"):
        send("POST", "/user/repos", name=name, private=True, auto_init=True)
    send("PUT", f"/repos/{ADMINISTRATOR}/infra/collaborators/user002", permission="read")
    send("POST", f"/repos/{ADMINISTRATOR}/infra/issues", title="Rotate key for the backup host")
    send("POST", "/orgs", username="acme")
    send("POST", "/user/applications/oauth2", name="wiki", redirect_uris=["http://127.0.0.1/"], confidential_client=True)


def populate(password: str) -> None:
    """Makes 120 users. Of three administrators, the last has no second factor. Prints the first one's seed."""
    send = api(password)
    for name in (f"user{number:03}" for number in range(4, 120)):
        account = {"email": f"{name}@example.test", "password": password, "must_change_password": False}
        send("POST", "/admin/users", username=name, **account)
    for name in ("user060", "user113"):
        send("PATCH", f"/admin/users/{name}", login_name=name, admin=True)
    enrol("user060", password)
    print(enrol(ADMINISTRATOR, password))


def enrol(name: str, password: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())

    def find(pattern: str, page: str) -> str:
        return re.findall(pattern, page)[0]

    def visit(path: str, **form: str) -> str:
        body = urllib.parse.urlencode(form).encode() or None
        return opener.open(f"http://127.0.0.1:{PORT}{path}", body).read().decode()

    token = r'name="_csrf" value="([^"]+)"'
    visit("/user/login", _csrf=find(token, visit("/user/login")), user_name=name, password=password)
    path = "/user/settings/security/two_factor/enroll"
    page = visit(path)
    secret = find(r"\b[A-Z2-7]{64}\b", page)
    digest = hmac.digest(base64.b32decode(secret), int(time.time() // 30).to_bytes(8), "sha1")
    code = int.from_bytes(digest[digest[-1] & 15 :][:4]) & 0x7FFFFFFF
    visit(path, _csrf=find(token, page), passcode=f"{code % 1_000_000:06}")
    return secret


def state() -> None:
    database = sqlite3.connect(f"file:{FOLDER}/data/gitea.db?mode=ro", uri=True, timeout=30)
    print(json.dumps({name: database.execute(query).fetchall() for name, query in STATE.items()}))


if STEP == "serve":
    gitea("web")
else:
    {"prepare": prepare, "seed": seed, "populate": populate, "state": state}[STEP](*sys.argv[4:])
