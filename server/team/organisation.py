"""An organisation's settings, seats and audit log, and deleting what has had its time."""

from datetime import timedelta
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from ...settings import clock
from .calls import Body, Call, audit
from .models import (
    Approval,
    Batch,
    Device,
    DeviceDay,
    DeviceLink,
    Event,
    Member,
    Org,
    Sheet,
    Team,
    Token,
    View,
    buckets,
)

FIRST_TEAM = "default"
AUDIT_DAYS, BATCH_DAYS, APPROVAL_DAYS = 730, 7, 30


class Settings(Body):
    min_group_size: Annotated[int, Meta(ge=3, le=10_000)] | None = None
    retention_days: Annotated[int, Meta(ge=30, le=3650)] | None = None


class Listing(Body):
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 500


def found(db: Session, name: str, owner: Member) -> None:
    """Start an organisation with one team and its first owner."""
    owner.role, owner.org = "owner", Org(name=name)
    db.add(owner.org)
    db.flush()
    owner.team = Team(org_id=owner.org.id, name=FIRST_TEAM)
    db.add(owner)
    db.flush()
    audit(db, owner, "create", name)


def settings(call: Call) -> Any:
    return {name: getattr(call.me.org, name) for name in Settings.__struct_fields__}


def change_settings(call: Call) -> Any:
    for name, value in asdict(call.body(Settings)).items():
        if value not in (None, before := getattr(call.me.org, name)):
            setattr(call.me.org, name, value)
            call.audit("settings", name, f"from {before} to {value}")
    return settings(call)


def billing(call: Call) -> Any:
    seats = call.db.scalar(
        select(func.count(Device.member_id.distinct()))
        .join(Member)
        .where(Member.org_id == call.me.org_id, Device.left_at.is_(None))
    )
    return {"status": "active", "seats": seats, "uploads_paused": False}


def audit_log(call: Call) -> Any:
    rows = call.db.execute(
        select(Event.at, Event.actor, Event.action, Event.subject, Event.detail)
        .filter_by(org_id=call.me.org_id)
        .order_by(Event.id.desc())
        .limit(call.query(Listing).limit)
    )
    return [dict(row) for row in rows.mappings()]


def purge(db: Session) -> None:
    now = clock.no_later_than_real()
    for column, days in (
        (Token.expires_at, 0),
        (DeviceLink.expires_at, 0),
        (Batch.at, BATCH_DAYS),
        (Approval.asked_at, APPROVAL_DAYS),
        (Event.at, AUDIT_DAYS),
        (View.at, AUDIT_DAYS),
    ):
        db.execute(delete(column.table).where(column < now - timedelta(days)))
    for org in db.scalars(select(Org)).all():
        oldest = now.date() - timedelta(org.retention_days)
        devices = select(Device.id).join(Member).where(Member.org_id == org.id)
        db.execute(delete(buckets).where(buckets.c.device_id.in_(devices), buckets.c.day < oldest))
        db.execute(
            delete(DeviceDay).where(DeviceDay.device_id.in_(devices), DeviceDay.day < oldest)
        )
        db.execute(delete(Sheet).where(Sheet.org_id == org.id, Sheet.monday < oldest))
