"""Another app's sign-in. Its file is only ever read: a renewal would sign that app out."""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...settings import clock, notes, paths
from .definition import AppLogin

EARLY_SECONDS = 60


class SignIn(NamedTuple):
    token: str
    expires_at: float | None

    @property
    def expired(self) -> bool:
        return bool(self.expires_at and self.expires_at - EARLY_SECONDS <= clock.now().timestamp())


def from_files(login: AppLogin) -> SignIn | None:
    """With Claude Code on a second profile, the first profile's file is not this one's."""
    for name in login.files:
        name = re.sub(r"^~/\.claude(?=/)", lambda _: str(paths.claude_dir()), name)
        if not os.path.isfile(path := Path(os.path.expanduser(os.path.expandvars(name)))):
            continue
        with suppress(OSError, ValueError, sqlite3.Error):
            text = selected(path, login.query) if login.query else path.read_text("utf-8-sig")
            if found := from_text(login, text):
                return found
    return None


def from_text(login: AppLogin, text: str) -> SignIn | None:
    from .expressions import evaluate
    from .functions import time

    document: Any = text.strip()
    if login.format == "dotenv":
        document = dict(re.findall(r"""(?m)^\s*(?:export\s+)?(\w+)\s*=\s*["']?([^\s"']*)""", text))
    elif login.format != "text":
        with suppress(ValueError):
            document = json.loads(text)
    if not isinstance(token := evaluate(login.token, document), str) or not token:
        return None
    return SignIn(token, time(evaluate(login.expires, document)))


def codex_sign_in() -> SignIn | None:
    """Only to know whether Codex may be started: with a lapsed token it would renew it."""
    login = AppLogin(
        app="Codex", token="tokens.access_token", expires="jwt(tokens.access_token).exp"
    )
    text = notes.content(str(paths.codex_dir() / "auth.json")).decode(errors="replace")
    return from_text(login, text) if text else None


def selected(path: Path, query: str) -> str:
    """One value of another app's database, stored as UTF-8 or UTF-16."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=1)) as db:
        value = (db.execute(query).fetchone() or [""])[0] or ""
    if isinstance(value, bytes):
        return value.decode("utf-16-le" if b"\0" in value[:4] else "utf-8")
    return str(value)
