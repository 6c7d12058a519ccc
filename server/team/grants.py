"""Who may see a person's figures. No role does by itself, and every look is logged."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from ...settings import clock
from .calls import Body, Call, Name, Refusal, Text, at_least, missing
from .models import Grant, Member, View


class NewGrant(Body):
    grantee_id: Name
    reason: Text
    team: Text | None = None


def held(db: Session, member: Member) -> Sequence[Grant]:
    return db.scalars(select(Grant).filter_by(grantee_id=member.id, revoked_at=None)).all()


def cover(grants: Sequence[Grant], member: Member) -> bool:
    return any(each.team_id in (None, member.team_id) for each in grants)


def covering(db: Session, member: Member) -> Sequence[Grant]:
    live = select(Grant).filter_by(org_id=member.org_id, revoked_at=None)
    in_scope = or_(Grant.team_id.is_(None), Grant.team_id == member.team_id)
    others = live.where(in_scope, Grant.grantee_id != member.id)
    return db.scalars(others.order_by(Grant.granted_at)).all()


def look_at(call: Call) -> Member:
    """The member that the path names, once the look is allowed and safely on record."""
    member = call.named(Member)
    if member is call.me:
        return member
    if not cover(held(call.db, call.me), member):
        hint = "An owner can grant a lead access, with a reason that the member can read."
        raise Refusal(403, "You hold no grant for this person's figures.", hint)
    call.db.add(View(member_id=member.id, viewer=call.me.name))
    call.audit("view", member.name)
    call.db.commit()
    return member


def described(grant: Grant) -> dict[str, Any]:
    return {
        "id": grant.id,
        "grantee_id": grant.grantee_id,
        "name": grant.grantee.name,
        "role": grant.grantee.role,
        "scope": grant.team.name if grant.team else "everyone",
        "reason": grant.reason,
        "granted_at": grant.granted_at,
        "revoked_at": grant.revoked_at,
    }


def listed(call: Call) -> Any:
    ours = select(Grant).filter_by(org_id=call.me.org_id).order_by(Grant.granted_at, Grant.id)
    return [described(each) for each in call.db.scalars(ours).all()]


def create(call: Call) -> Any:
    asked = call.body(NewGrant)
    grantee = call.db.get(Member, asked.grantee_id)
    if not grantee or grantee.org_id != call.me.org_id:
        raise missing("member")
    if not at_least(grantee, "lead"):
        raise Refusal(400, "Only a lead, an admin or an owner can hold a grant.", "Make them one.")
    if not asked.reason.strip():
        raise Refusal(400, "A grant needs a reason.", "Give one: those it covers can read it.")
    team = call.team(asked.team) if asked.team else None
    grant = Grant(org_id=call.me.org_id, grantee=grantee, team=team, reason=asked.reason)
    call.db.add(grant)
    call.db.flush()
    shown = described(grant)
    call.audit("grant", grantee.name, f"{shown['scope']}: {grant.reason}")
    return shown


def revoke(call: Call) -> Any:
    grant = call.named(Grant)
    if not grant.revoked_at:
        grant.revoked_at = clock.now()
        call.audit("revoke", grant.grantee.name, described(grant)["scope"])
    return described(grant)
