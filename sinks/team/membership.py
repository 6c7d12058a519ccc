"""Join a team, sign in as its admin, ask what it holds, and leave."""

import getpass
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...guards.boundaries.policy import binds
from ...pipelines.snapshot import write_snapshot
from ...reports.boundaries.changes import require_a_person
from ...settings import clock, org_rules, spool
from ...settings import enrolment as state
from ...settings.config import load_config
from ...settings.enrolment import AdminLogin, Enrolment
from ...settings.errors import TokenOpsError, UsageError
from ...settings.files import locked
from ...settings.state_files import Moment
from .server import Declined, Server, address

POLL_SECONDS = 5


class Code(Struct):
    device_code: str
    user_code: str
    verification_url: str
    expires_at: Moment
    interval: Annotated[float, Meta(ge=0, le=600)] = POLL_SECONDS


class Granted(Struct):
    enrollment: dict[str, Any] | None = None
    admin: dict[str, Any] | None = None


class Link(Struct):
    url: str
    expires_at: Moment


class Viewer(Struct):
    name: str
    role: str
    scope: str
    reason: str
    granted_at: Moment


class View(Struct):
    viewer: str
    at: Moment


class Me(Struct):
    org_name: str
    member_id: str
    display_name: str
    role: str
    teams: list[str]
    buckets: int
    days: int
    retention_days: int
    min_group_size: int
    viewers: list[Viewer]
    views: list[View]


@dataclass(frozen=True, slots=True)
class Standing:
    joined: bool
    url: str | None = None
    uploading: bool = False
    uploaded_at: datetime | None = None
    upload_error: str | None = None
    boundaries: tuple[str, ...] = ()
    me: Me | None = None
    server_error: str | None = None

    @property
    def exit_code(self) -> int:
        return int(self.server_error is not None)


def own_names(member: str | None = None, device: str | None = None) -> dict[str, str]:
    """By default, the user's login and the host's name."""
    with suppress(KeyError, OSError):  # a container's user may have no name
        member = member or getpass.getuser()
    device = device or platform.node()
    return {"display_name": member or "member", "device_name": device or "machine"}


def join(url: str, invite: str, names: dict[str, str]) -> Enrolment:
    url = address(url)
    _expect_no_team()
    body = {"invite": invite.strip(), **names}
    return _enrol(url, Server(url).ask("POST enroll", body, dict[str, Any]))


def create(url: str, names: dict[str, str], show: Callable[[Code], None]) -> Enrolment:
    url = address(url)
    _expect_no_team()
    granted = _approved(url, {"create": True, "enroll": True, "admin": True, **names}, show)
    joined = _enrol(url, granted.enrollment)
    if granted.admin:
        _sign_in(url, granted.admin)
    return joined


def login(url: str | None, names: dict[str, str], show: Callable[[Code], None]) -> AdminLogin:
    if not url:
        known = state.stored_enrolment(load_config().team) or state.stored_login()
        if not known:
            raise UsageError("This machine is in no team, so give --server.")
        url = known.url
    url = address(url)
    granted = _approved(url, {"admin": True, **names}, show)
    if not granted.admin:
        raise TokenOpsError("Only an owner or an admin can sign in here. Ask one for the role.")
    return _sign_in(url, granted.admin)


def as_admin(url: str | None) -> Server:
    signed_in = state.stored_login()
    url = url and address(url)
    if signed_in and signed_in.expires_at > clock.now() and url in (None, signed_in.url):
        return Server(signed_in.url, signed_in.token)
    where = f" --server {url}" if url else ""
    raise TokenOpsError(f"You are not signed in as admin. Run `tokenops team admin login{where}`.")


def logout(url: str | None) -> None:
    _revoke(as_admin(url), "DELETE tokens/self")
    state.admin_file().unlink()


def standing() -> Standing:
    team = load_config().team
    if not (joined := state.stored_enrolment(team)):
        return Standing(joined=False)
    me = failure = None
    try:
        me = Server(joined.url, joined.device_token).ask("GET me", kind=Me)
    except TokenOpsError as error:
        failure = str(error)
    rules, past = tuple(rule["name"] for rule in org_rules.held().rules), joined.uploads
    return Standing(True, joined.url, team.enabled, past.sent_at, past.error, rules, me, failure)


def web_link() -> Link:
    team = load_config().team
    if not team.joined and state.stored_login():
        return as_admin(None).ask("POST login-links", {}, Link)
    joined = state.enrolment(team)
    return Server(joined.url, joined.device_token).ask("POST login-links", {}, Link)


def leave(*, keep_history: bool, force: bool) -> bool:
    """Whether the server did it. One that no longer knows this machine has nothing left to do."""
    if any(map(binds, org_rules.held().rules)):  # leaving lifts them
        require_a_person("team leave")
    team, told = load_config().team, False
    with locked(team.file):
        try:
            joined = state.enrolment(team)
            route = "DELETE devices/self" + ("?keep=true" if keep_history else "")
            told = _revoke(Server(joined.url, joined.device_token), route)
            if told and keep_history and (end := joined.uploads.through):
                state.save(state.kept_file(), state.kept_until() | {joined.org_id: end})
        except TokenOpsError as error:
            if not force:
                fix = " `--force` forgets the team on this machine alone." if team.joined else ""
                raise TokenOpsError(f"{error}{fix}") from None
        org_rules.forget()
        team.file.unlink(missing_ok=True)
    write_snapshot()
    spool.record_event("team_leave", "team", "cli", kept_history=keep_history, server_told=told)
    return told


def _revoke(server: Server, request: str) -> bool:
    try:
        server.ask(request)
    except Declined as refusal:
        if refusal.status != 401:
            raise
        return False
    return True


def _expect_no_team() -> None:
    if joined := state.stored_enrolment(load_config().team):
        raise TokenOpsError(
            f"This machine is in a team at {joined.url}. Run `tokenops team leave`."
        )


def _approved(url: str, wish: dict[str, Any], show: Callable[[Code], None]) -> Granted:
    """The device flow of RFC 8628."""
    server = Server(url)
    show(code := server.ask("POST device-links", wish, Code))
    pause = code.interval or POLL_SECONDS
    while clock.now() < code.expires_at:
        time.sleep(pause)
        try:
            return server.ask("POST device-links/token", {"device_code": code.device_code}, Granted)
        except Declined as refusal:
            if refusal.code == "slow_down":
                pause += POLL_SECONDS
            elif refusal.code != "authorization_pending":
                raise
    raise TokenOpsError("The code expired before it was approved. Run the command again.")


def _enrol(url: str, given: dict[str, Any] | None) -> Enrolment:
    joined, team = _issued(url, given, Enrolment), load_config().team
    joined.uploads.kept_through = state.kept_until().get(joined.org_id)
    with locked(team.file):
        org_rules.forget()  # of a team whose enrolment was deleted by hand
        state.save(team.file, joined)
    spool.record_event("team_join", url, "cli")
    return joined


def _sign_in(url: str, given: dict[str, Any]) -> AdminLogin:
    state.save(state.admin_file(), signed_in := _issued(url, given, AdminLogin))
    return signed_in


def _issued(url: str, given: dict[str, Any] | None, kind: Any) -> Any:
    """The address is the one that was typed, whatever the server says that it is."""
    try:
        return msgspec.convert((given or {}) | {"url": url, "uploads": {}}, kind)
    except msgspec.ValidationError:
        raise TokenOpsError(f"{url} gave no credential. Check the address.") from None
