"""Run the team server: say how to get in, then answer requests and do the chores."""

import logging
import os
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import uvicorn
from sqlalchemy import Engine, select
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from ...settings.errors import TokenOpsError, UsageError
from ...settings.hosts import is_loopback
from . import tokens
from .app import create_app
from .calls import GitHub, Site, audit
from .enrolment import link_url
from .models import Member, Org
from .organisation import purge
from .totals import release_due

log = logging.getLogger(__name__)
CHORE_SECONDS = 6 * 3600
GITHUB = "TOKENOPS_SERVER_GITHUB"


def listening(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16):
        raise UsageError(f"--listen is {address!r}. Give HOST:PORT, such as 127.0.0.1:7880.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), int(port)), family=family)
    except OSError as error:
        raise TokenOpsError(f"Cannot listen on {address}: {error.strerror}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def site_of(listener: socket.socket, url: str | None, allow_signup: bool) -> Site:
    host, port = listener.getsockname()[:2]
    own = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    client_id, secret = (os.environ.get(f"{GITHUB}_CLIENT_{end}") for end in ("ID", "SECRET"))
    github = None
    if client_id and secret:
        at = os.environ.get(f"{GITHUB}_URL") or "https://github.com"
        github = GitHub(client_id, secret, _origin(at, f"{GITHUB}_URL"))
    elif client_id or secret or allow_signup:
        raise UsageError(f"GitHub sign-in needs {GITHUB}_CLIENT_ID and {GITHUB}_CLIENT_SECRET.")
    return Site(_origin(url or own, "--url"), github, allow_signup)


def welcome(engine: Engine, site: Site, new_org: bool, owner: str | None) -> str:
    """Whoever can read the server's output is its operator, and so may be given a way in."""
    with Session(engine) as db, db.begin():
        if owner:
            named = (Member.id == owner) | (Member.name == owner)
            found = db.scalars(select(Member).where(named, Member.role == "owner")).all()
            if len(found) != 1:
                owners = db.scalars(select(Member).filter_by(role="owner"))
                known = ", ".join(f"{each.name} ({each.id})" for each in owners) or "none yet"
                raise UsageError(f"--owner must name one owner, by name or id. Owners: {known}.")
            audit(db, found[0], "operator-link", found[0].name)
            link = link_url(site.url, tokens.issue(db, "link", found[0].id))
            return f"\nSign in as {found[0].name}, once and within 10 minutes:\n  {link}\n"
        if db.scalar(select(Org.id)) and not new_org:
            return ""
        return (
            "\nTo start an organisation and become its owner:\n"
            "1. Open this link. It works once, for 10 minutes.\n"
            f"   {link_url(site.url, tokens.issue(db, 'link', None))}\n"
            "2. Run this on your own machine, and type its code into the page.\n"
            f"   tokenops team create --server {site.url}\n"
        )


def chores(engine: Engine) -> None:
    with Session(engine) as db:
        purge(db)
        db.commit()
        for org in db.scalars(select(Org)).all():
            release_due(db, org)
            db.commit()


def serve(engine: Engine, site: Site, listener: socket.socket) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    stopped = threading.Event()

    def repeat_chores() -> None:
        while not stopped.is_set():
            try:
                chores(engine)
            except SQLAlchemyError as error:
                log.error("the chores failed: %s", type(error).__name__)
            stopped.wait(CHORE_SECONDS)

    threading.Thread(target=repeat_chores, daemon=True).start()
    # uvicorn's own access log would hold query strings, and so sign-in links.
    config = uvicorn.Config(
        create_app(engine, site), log_config=None, access_log=False, server_header=False, ws="none"
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    stopped.set()


def _origin(url: str, name: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.lower().rstrip("/"))
        plain = parts.hostname and not (parts.path or parts.query or "@" in parts.netloc)
        if plain and parts.scheme == "https":
            return f"https://{parts.netloc.removesuffix(':443')}"
        if plain and parts.scheme == "http" and is_loopback(parts.hostname or ""):
            return f"http://{parts.netloc}"
    raise UsageError(
        f"{name} must be an https:// address with no path, such as https://team.example.com. "
        "Plain HTTP is for loopback only."
    )
