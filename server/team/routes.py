"""Every route, with the credentials and the least role that may call it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...settings.team_wire import API, MAX_BYTES, Role
from . import boundaries, enrolment, grants, organisation, pages, people, sign_in, totals, uploads
from .calls import Call

ANYONE, DEVICE, ADMIN, SESSION = (), ("device",), ("admin",), ("session",)
EITHER = DEVICE + ADMIN
SIGN_IN, CODES, POLLS, UPLOADS = "30/minute", "20/minute", "300/minute", "120/hour"


class Route(NamedTuple):
    method: str
    path: str
    credentials: tuple[str, ...]
    role: Role | None  # None also lets in a session that has no member yet
    answer: Callable[[Call], Any]
    rate: str = "600/minute"  # for each credential, or for each address where none is needed
    most_bytes: int = 1 << 16


ROUTES = (
    Route("POST", f"{API}/enroll", ANYONE, None, enrolment.enroll, SIGN_IN),
    Route("POST", f"{API}/device-links", ANYONE, None, enrolment.start_link, SIGN_IN),
    Route("POST", f"{API}/device-links/token", ANYONE, None, enrolment.finish_link, POLLS),
    Route("POST", f"{API}/ingest", DEVICE, "member", uploads.ingest, UPLOADS, MAX_BYTES),
    Route("DELETE", f"{API}/devices/self", DEVICE, "member", people.leave),
    Route("POST", f"{API}/approvals", DEVICE, "member", boundaries.ask),
    Route("GET", f"{API}/me", EITHER, "member", people.me),
    Route("POST", f"{API}/login-links", EITHER, "member", enrolment.login_link, SIGN_IN),
    Route("GET", f"{API}/aggregates", EITHER, "member", totals.aggregates),
    Route("GET", f"{API}/members", EITHER, "member", people.members),
    Route("GET", f"{API}/members/{{id}}/metrics", EITHER, "member", totals.metrics),
    Route("GET", f"{API}/boundaries", EITHER, "member", boundaries.signed),
    Route("GET", f"{API}/approvals", EITHER, "member", boundaries.approvals),
    Route("DELETE", f"{API}/tokens/self", ADMIN, "admin", enrolment.revoke_token),
    Route("GET", f"{API}/teams", ADMIN, "admin", people.teams),
    Route("POST", f"{API}/teams", ADMIN, "admin", people.create_team),
    Route("POST", f"{API}/invites", ADMIN, "admin", enrolment.invite),
    Route("DELETE", f"{API}/members/{{id}}", ADMIN, "admin", people.remove),
    Route("PUT", f"{API}/members/{{id}}/role", ADMIN, "admin", people.set_role),
    Route("GET", f"{API}/grants", ADMIN, "admin", grants.listed),
    Route("GET", f"{API}/billing", ADMIN, "admin", organisation.billing),
    Route("GET", f"{API}/audit", ADMIN, "admin", organisation.audit_log),
    Route("PUT", f"{API}/boundaries", ADMIN, "admin", boundaries.replace),
    Route("POST", f"{API}/approvals/{{id}}", ADMIN, "admin", boundaries.decide),
    Route("POST", f"{API}/grants", ADMIN, "owner", grants.create),
    Route("DELETE", f"{API}/grants/{{id}}", ADMIN, "owner", grants.revoke),
    Route("GET", f"{API}/settings", ADMIN, "owner", organisation.settings),
    Route("PUT", f"{API}/settings", ADMIN, "owner", organisation.change_settings),
    Route("GET", "/login", ANYONE, None, sign_in.login_page),
    Route("POST", "/login", ANYONE, None, sign_in.login, SIGN_IN),
    Route("GET", "/login/github", ANYONE, None, sign_in.to_github, SIGN_IN),
    Route("GET", "/login/github/callback", ANYONE, None, sign_in.from_github, SIGN_IN),
    Route("POST", "/logout", SESSION, None, sign_in.logout),
    Route("GET", "/device", SESSION, None, sign_in.code_page),
    Route("POST", "/device", SESSION, None, sign_in.answer_code, CODES),
    Route("GET", "/", SESSION, None, pages.home),
    Route("GET", "/github", SESSION, "member", sign_in.to_github, SIGN_IN),
    Route("GET", "/people", SESSION, "member", pages.members),
    Route("GET", "/people/{id}", SESSION, "member", pages.person),
    Route("POST", "/approvals/{id}", SESSION, "member", pages.answer),
)
