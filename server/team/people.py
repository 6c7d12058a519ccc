"""Teams, members and their roles, and what goes when someone leaves."""

from typing import Any

from sqlalchemy import delete, func, select, update

from ...settings import clock
from ...settings.team_wire import ROLES, Role
from . import grants, tokens
from .calls import Body, Call, Name, Refusal, at_least
from .models import Device, Grant, Member, Team, View, buckets

MOST_VIEWS = 200


class NewTeam(Body):
    name: Name


class NewRole(Body):
    role: Role


class Leaving(Body):
    keep: bool = False


def me(call: Call) -> Any:
    db, member, org = call.db, call.me, call.me.org
    stored, days = db.execute(
        select(func.count(), func.count(buckets.c.day.distinct()))
        .select_from(buckets.join(Device))
        .where(Device.member_id == member.id)
    ).one()
    devices = select(func.count()).where(Device.member_id == member.id, Device.left_at.is_(None))
    views = select(View).filter_by(member_id=member.id).order_by(View.id.desc()).limit(MOST_VIEWS)
    return {
        "org_name": org.name,
        "member_id": member.id,
        "display_name": member.name,
        "role": member.role,
        "teams": [member.team.name],
        "devices": db.scalar(devices),
        "buckets": stored,
        "days": days,
        "retention_days": org.retention_days,
        "min_group_size": org.min_group_size,
        "viewers": [grants.described(each) for each in grants.covering(db, member)],
        "views": [{"viewer": each.viewer, "at": each.at} for each in db.scalars(views)],
        "plan": {"status": "active", "uploads_paused": False},
    }


def teams(call: Call) -> Any:
    rows = call.db.execute(
        select(Team.id, Team.name, func.count(Member.id).label("members"))
        .outerjoin(Member)
        .where(Team.org_id == call.me.org_id)
        .group_by(Team.id)
        .order_by(Team.name)
    )
    return [dict(row) for row in rows.mappings()]


def create_team(call: Call) -> Any:
    team = Team(org_id=call.me.org_id, name=call.body(NewTeam).name)
    if call.db.scalar(select(Team.id).filter_by(org_id=team.org_id, name=team.name)):
        raise Refusal(409, f"There is a team named {team.name!r}.", "Choose another name.")
    call.db.add(team)
    call.db.flush()
    call.audit("create-team", team.name)
    return {"id": team.id, "name": team.name, "members": 0}


def members(call: Call) -> Any:
    held = grants.held(call.db, call.me)
    everyone = select(Member).filter_by(org_id=call.me.org_id).order_by(Member.name, Member.id)
    return [
        {
            "id": each.id,
            "name": each.name,
            "role": each.role,
            "teams": [each.team.name],
            **({"email": each.email} if at_least(call.me, "admin") else {}),
            "can_view": each is call.me or grants.cover(held, each),
            "is_you": each is call.me,
        }
        for each in call.db.scalars(everyone).all()
    ]


def set_role(call: Call) -> Any:
    member, role = call.named(Member), call.body(NewRole).role
    _may_change(call, member, role)
    call.audit("role", member.name, f"from {member.role} to {role}")
    if ROLES.index(role) < ROLES.index(member.role):
        tokens.revoke(call.db, member.id, "invite")  # one could be for the role they lose
    member.role = role
    if not at_least(member, "admin"):
        tokens.revoke(call.db, member.id, "admin")
    if not at_least(member, "lead"):
        theirs = update(Grant).filter_by(grantee_id=member.id, revoked_at=None)
        call.db.execute(theirs.values(revoked_at=clock.now()))
    return {"id": member.id, "name": member.name, "role": role}


def remove(call: Call) -> Any:
    member = call.named(Member)
    _may_change(call, member, "member")
    call.audit("remove", member.name)
    call.db.execute(delete(Member).filter_by(id=member.id))
    return {"id": member.id, "name": member.name, "removed": True}


def leave(call: Call) -> Any:
    db, member, keep = call.db, call.me, call.query(Leaving).keep
    device = db.get_one(Device, call.credential.device_id)
    call.audit("leave", device.name, "history kept" if keep else "figures erased")
    tokens.revoke(db, member.id, "link", "tie", "session")  # this machine may have made them
    if keep:
        device.left_at = clock.now()
        db.delete(call.credential)
    else:
        db.execute(delete(Device).filter_by(id=device.id))
    # Admins and owners need no machine. Anyone else goes with their last one.
    if not at_least(member, "admin") and not db.scalar(
        select(Device.id).filter_by(member_id=member.id)
    ):
        db.execute(delete(Member).filter_by(id=member.id))
    return {"erased": not keep}


def _may_change(call: Call, member: Member, role: Role) -> None:
    if not (at_least(call.me, member.role) and at_least(call.me, role)):
        raise Refusal(403, "That role is above your own.", "Ask an owner.")
    owners = select(func.count()).where(Member.org_id == member.org_id, Member.role == "owner")
    if member.role == "owner" and role != "owner" and call.db.scalar(owners) == 1:
        raise Refusal(409, "That is the last owner.", "Make someone else an owner first.")
