"""Signing in to the web view, and approving a machine's code there.

A session with no member is a visitor's. It can only start an organisation, and is given only for
the operator's link, or for a GitHub account where the operator allows sign-up.
"""

import secrets
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import select
from starlette.responses import RedirectResponse, Response

from . import github, tokens
from .calls import Body, Call, GitHub, Name, Refusal, Text, at_least, audit
from .enrolment import Wish, waiting_link
from .html import notice, page
from .models import Member, Token
from .organisation import found

SESSION_COOKIE, OAUTH_COOKIE = "tokenops_team", "tokenops_team_oauth"


class Link(Struct):
    token: Text = ""


class Returned(Struct):
    code: Text = ""
    state: Text = ""


class Code(Body):
    code: Name
    decision: Literal["approve", "deny"] | None = None
    org_name: Name | None = None


def login_page(call: Call) -> Response:
    """Opening a link uses nothing up, so a chat's preview of it does no harm."""
    return page(call, "login", token=call.query(Link).token, github=bool(call.site.github))


def login(call: Call) -> Response:
    if not (link := tokens.redeem(call.db, "link", call.form(Link).token)):
        raise Refusal(401, "The link is used or expired.", "Run `tokenops team web` for another.")
    return _signed_in(call, RedirectResponse("/", 303), *link)


def logout(call: Call) -> Response:
    call.db.delete(call.credential)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


def to_github(call: Call) -> Response:
    """For a member who is signed in, the verifier is a token that says whom to tie it to."""
    tie = call.token and tokens.issue(call.db, "tie", call.me.id)
    verifier = tie.text if tie else secrets.token_urlsafe(48)
    response = RedirectResponse(github.consent_url(*_github(call), verifier), 303)
    _set_cookie(call, response, OAUTH_COOKIE, verifier, 600, "lax")
    return response


def from_github(call: Call) -> Response:
    returned, verifier = call.query(Returned), call.request.cookies.get(OAUTH_COOKIE)
    provider = _github(call)
    if not (verifier and returned.code and returned.state == tokens.digest(verifier)):
        raise Refusal(400, "The sign-in was cancelled, or began elsewhere.", "Sign in again.")
    account = github.account(*provider, verifier, returned.code)
    member = _member_of(call, account, verifier)
    if not (member or call.site.allow_signup):
        hint = "If you have joined, run `tokenops team web` and tie the account on your own page."
        raise Refusal(403, "This GitHub account belongs to no member here.", hint)
    # A redirect would still count as coming from GitHub, and so carry no SameSite=Strict cookie.
    response = notice(None, "Signed in", "Going on to your organisation.")
    response.headers["Refresh"] = "0; url=/"
    response.delete_cookie(OAUTH_COOKIE)
    facts = {"github_id": account.id, "name": account.login}
    return _signed_in(call, response, member.id if member else None, facts)


def code_page(call: Call) -> Response:
    return page(call, "device", wish=None, visitor=not call.credential.member)


def answer_code(call: Call) -> Response:
    form, member = call.form(Code), call.credential.member
    link = waiting_link(call.db, form.code)
    wish = Wish(**link.wish)
    if form.decision == "deny":
        link.state = "denied"
        return notice(call, "Refused", "That machine gets nothing.")
    if not member and not wish.create:
        raise Refusal(403, "You are in no organisation.", "Run `tokenops team create` first.")
    if member and not (wish.enroll or at_least(member, "admin")):
        raise Refusal(403, "Only admins and owners can use `team admin`.", "Ask one of them.")
    if not form.decision or not (member or form.org_name):
        return page(call, "device", wish=wish, code=form.code, visitor=not member)
    member = member or _new_owner(call, form.org_name or "", wish)
    link.state, link.member_id = "approved", member.id
    words = f"Go back to your terminal. You are in the team {member.team.name}."
    return notice(call, "Approved", words)


def _new_owner(call: Call, org_name: str, wish: Wish) -> Member:
    session = call.credential
    call.db.refresh(session, with_for_update={"of": Token})  # one visit starts one organisation
    if session.member:
        return session.member
    name = wish.display_name.strip() or session.facts.get("name", "owner")
    owner = Member(name=name, github_id=session.facts.get("github_id"))
    found(call.db, org_name, owner)
    session.member = owner
    return owner


def _member_of(call: Call, account: github.Account, verifier: str) -> Member | None:
    """Only a member can tie an account to themselves. An invite's address is an admin's word."""
    known = call.db.scalar(select(Member).filter_by(github_id=account.id))
    if not (tie := tokens.redeem(call.db, "tie", verifier)):
        return known
    member = call.db.get_one(Member, tie[0])
    if known not in (None, member):
        raise Refusal(409, "This GitHub account is another member's.", "Use another account.")
    member.github_id = account.id
    audit(call.db, member, "github", account.login)
    return member


def _github(call: Call) -> tuple[GitHub, str]:
    if not call.site.github:
        raise Refusal(404, "GitHub sign-in is not set up here.", "Run `tokenops team web`.")
    return call.site.github, f"{call.site.url}/login/github/callback"


def _signed_in(call: Call, response: Response, member_id: str | None, facts: Any) -> Response:
    session = tokens.issue(call.db, "session", member_id, facts)
    _set_cookie(call, response, SESSION_COOKIE, session.text, 12 * 3600, "strict")
    return response


def _set_cookie(
    call: Call, to: Response, name: str, value: str, seconds: int, same: Literal["lax", "strict"]
) -> None:
    secure = call.site.url.startswith("https:")  # plain HTTP is for loopback only
    to.set_cookie(name, value, seconds, secure=secure, httponly=True, samesite=same)
