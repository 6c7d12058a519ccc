"""What this machine remembers of the team server that it joined."""

from collections.abc import Generator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from . import paths
from .errors import TokenOpsError
from .files import locked, write_file
from .sections.team import Team
from .state_files import Moment

T = TypeVar("T")


class Uploads(Struct):
    """The last figures that were offered to the server, and how far it has taken them."""

    digest: str = ""
    computed_at: datetime | None = None
    through: Moment | None = None  # it has the work up to then
    kept_through: Moment | None = None  # and up to then, from an earlier enrolment
    sent_at: datetime | None = None
    error: str | None = None


class Enrolment(Struct):
    url: str
    org_id: str
    org_name: str
    team_id: str
    team_name: str
    member_id: str
    device_id: str
    device_token: str
    uploads: Uploads = msgspec.field(default_factory=Uploads)


class AdminLogin(Struct, frozen=True):
    url: str
    org_name: str
    role: str
    token: str
    expires_at: Moment


def admin_file() -> Path:
    return paths.data_dir() / "team-admin.json"


def kept_file() -> Path:
    """By organisation, where the work that was left there with `--keep-history` ends."""
    return paths.data_dir() / "team-kept.json"


def kept_until() -> dict[str, datetime]:
    return _stored(kept_file(), dict[str, Moment], "Delete it.") or {}


def stored_enrolment(team: Team) -> Enrolment | None:
    return _stored(team.file, Enrolment, "Run `tokenops team leave --force`, and join again.")


def stored_login() -> AdminLogin | None:
    return _stored(admin_file(), AdminLogin, "Run `tokenops team admin login`.")


def enrolment(team: Team) -> Enrolment:
    if found := stored_enrolment(team):
        return found
    raise TokenOpsError(
        "This machine is in no team. Run `tokenops team join`, or `tokenops team create`."
    )


@contextmanager
def editing(team: Team) -> Generator[Enrolment]:
    """Under the lock that leaving takes, so that a slow upload cannot bring an enrolment back."""
    with locked(team.file):
        yield (current := enrolment(team))
        if current != stored_enrolment(team):
            save(team.file, current)


def save(path: Path, state: object) -> None:
    with suppress(FileNotFoundError):
        path.chmod(0o600)  # a replaced file keeps its mode
    write_file(path, msgspec.json.format(msgspec.json.encode(state)) + b"\n")


def _stored(path: Path, kind: type[T], fix: str) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError):
        raise TokenOpsError(f"{paths.tilde(path)} is damaged. {fix}") from None
