"""How a machine gets its credential: by an invite, or by a code typed in a browser (RFC 8628)."""

import secrets
from datetime import timedelta
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ...settings import clock
from ...settings.team_wire import Role
from . import tokens
from .calls import Body, Call, Name, Refusal, Text, at_least, audit
from .models import Device, DeviceLink, Member

CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # without vowels, a code spells no word
CODE_LIFE = timedelta(minutes=10)
POLL_SECONDS = 2
UNFINISHED = {
    "authorization_pending": ("The code is not approved yet.", "Type it into the server's page."),
    "slow_down": ("The code is polled too often.", "Wait 5 seconds longer between polls."),
    "expired_token": ("The code has expired, or was used.", "Run the command again."),
    "access_denied": ("The code was refused in the browser.", "Run the command again."),
}


class NewInvite(Body):
    team: Name
    role: Role = "member"
    ttl_hours: Annotated[int, Meta(ge=1, le=30 * 24)] = 168
    email: Text | None = None


class Joining(Body):
    invite: Text
    display_name: Name
    device_name: Name


class Wish(Body):
    enroll: bool = False
    admin: bool = False
    create: bool = False
    display_name: Text = ""
    device_name: Text = ""


class Poll(Body):
    device_code: Text


def invite(call: Call) -> Any:
    asked = call.body(NewInvite)
    team = call.team(asked.team)
    if not at_least(call.me, asked.role):
        raise Refusal(403, "You cannot invite to a role above your own.", "Ask an owner.")
    facts = {"team_id": team.id, "role": asked.role, "email": (asked.email or "").lower() or None}
    life = timedelta(hours=asked.ttl_hours)
    text, expires_at = tokens.issue(call.db, "invite", call.me.id, facts, life=life)
    call.audit("invite", team.name, f"as {asked.role}")
    join = f"tokenops team join {call.site.url} {text}"
    return {"invite": text, "expires_at": expires_at, "join": join}


def enroll(call: Call) -> Any:
    asked = call.body(Joining)
    if not (found := tokens.redeem(call.db, "invite", asked.invite)):
        raise Refusal(401, "The invite is unknown, used or expired.", "Ask an admin for another.")
    inviter_id, terms = found
    inviter = call.db.get_one(Member, inviter_id)
    member = Member(org_id=inviter.org_id, name=asked.display_name, **terms)
    call.db.add(member)
    call.db.flush()
    return _enrolled(call.db, member, asked.device_name)


def start_link(call: Call) -> Any:
    wish = call.body(Wish)
    if not (wish.enroll or wish.admin or wish.create):
        raise Refusal(400, "The request asks for nothing.", "Set enroll, admin or create.")
    device_code = secrets.token_hex(32)
    letters = "".join(secrets.choice(CODE_LETTERS) for _ in range(8))
    expires_at = clock.now() + CODE_LIFE
    hashes = {"hash": tokens.digest(device_code), "user_hash": tokens.digest(letters)}
    call.db.add(DeviceLink(**hashes, wish=msgspec.to_builtins(wish), expires_at=expires_at))
    return {
        "device_code": device_code,
        "user_code": f"{letters[:4]}-{letters[4:]}",
        "verification_url": f"{call.site.url}/device",
        "expires_at": expires_at,
        "interval": POLL_SECONDS,
    }


def waiting_link(db: Session, typed: str) -> DeviceLink:
    letters = "".join(filter(str.isalpha, typed.upper()))
    link = db.scalar(
        select(DeviceLink)
        .filter_by(user_hash=tokens.digest(letters), state="pending")
        .where(DeviceLink.expires_at > clock.now())
        .with_for_update()
    )
    if not link:
        raise Refusal(
            404, "No machine waits with that code.", "Check it, or run the command again."
        )
    return link


def finish_link(call: Call) -> Any:
    db, hashed = call.db, tokens.digest(call.body(Poll).device_code)
    link = db.get(DeviceLink, hashed, with_for_update=True)
    if not link or link.expires_at <= clock.now():
        raise _unfinished("expired_token")
    if link.state == "denied":
        raise _unfinished("access_denied")
    if link.state == "pending":
        hasty = clock.real_seconds() - link.polled < POLL_SECONDS / 2
        link.polled = clock.real_seconds()
        db.commit()
        raise _unfinished("slow_down" if hasty else "authorization_pending")
    member, wish, result = db.get_one(Member, link.member_id), Wish(**link.wish), {}
    db.execute(delete(DeviceLink).filter_by(hash=hashed))
    if wish.enroll:
        result["enrollment"] = _enrolled(db, member, wish.device_name)
    if wish.admin and at_least(member, "admin"):
        text, expires_at = tokens.issue(db, "admin", member.id)
        whose = {"org_name": member.org.name, "role": member.role}
        result["admin"] = {"url": call.site.url, **whose, "token": text, "expires_at": expires_at}
        audit(db, member, "admin-login", wish.device_name)
    return result


def login_link(call: Call) -> Any:
    link = tokens.issue(call.db, "link", call.me.id)
    return {"url": link_url(call.site.url, link), "expires_at": link.expires_at}


def link_url(site_url: str, link: tokens.Issued) -> str:
    return f"{site_url}/login?token={link.text}"


def revoke_token(call: Call) -> Any:
    call.db.delete(call.credential)
    return {"revoked": True}


def _enrolled(db: Session, member: Member, device_name: str) -> dict[str, str]:
    device = Device(member_id=member.id, name=device_name)
    db.add(device)
    db.flush()
    audit(db, member, "enroll", device_name, f"{member.role} of {member.team.name}")
    return {
        "org_id": member.org_id,
        "org_name": member.org.name,
        "team_id": member.team_id,
        "team_name": member.team.name,
        "member_id": member.id,
        "device_id": device.id,
        "device_token": tokens.issue(db, "device", member.id, device_id=device.id).text,
    }


def _unfinished(code: str) -> Refusal:
    return Refusal(400, *UNFINISHED[code], code)
