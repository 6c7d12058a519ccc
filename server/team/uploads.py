"""Take in a machine's days. A repeat changes nothing, and neither does an older computation."""

from datetime import timedelta
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import delete, insert, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from ...settings import clock
from ...settings.team_wire import Receipt, Upload
from .calls import Call, Refusal
from .cells import monday_of
from .models import Base, Batch, Device, DeviceDay, Week, buckets

SKEW = timedelta(days=1)


def ingest(call: Call) -> Receipt:
    db, upload, now = call.db, call.body(Upload), clock.now()
    if max(upload.days) > (now + SKEW).date() or upload.computed_at > now + SKEW:
        raise Refusal(400, "The upload is dated in the future.", "Set this machine's clock.")
    oldest = now - timedelta(call.me.org.retention_days)
    computed_at = max(upload.computed_at, oldest)
    device = db.get_one(Device, call.credential.device_id, with_for_update=True)
    if db.get(Batch, (device.id, upload.batch_id)):
        return Receipt(0, duplicate=True)
    db.add(Batch(device_id=device.id, id=upload.batch_id))
    device.uploaded_at = now

    known = (DeviceDay.device_id == device.id, DeviceDay.day.in_(upload.days))
    later = select(DeviceDay.day).where(*known, DeviceDay.computed_at > computed_at)
    stale = set(db.scalars(later))
    days = {day for day in upload.days if day >= oldest.date()} - stale
    for table in (buckets, Base.metadata.tables[DeviceDay.__tablename__]):
        db.execute(delete(table).where(table.c.device_id == device.id, table.c.day.in_(days)))
    rows = [asdict(each) | {"device_id": device.id} for each in upload.buckets if each.day in days]
    if days:
        stamp = {"device_id": device.id, "computed_at": computed_at}
        db.execute(insert(DeviceDay), [stamp | {"day": day} for day in days])
    if rows:
        db.execute(insert(buckets), rows)
        mondays = sorted({monday_of(day) for day in days})
        _note_weeks(db, [{"org_id": call.me.org_id, "monday": each} for each in mondays])
    return Receipt(len(rows), stale=sorted(stale))


def _note_weeks(db: Session, weeks: list[dict[str, Any]]) -> None:
    dialect = sqlite if db.get_bind().dialect.name == "sqlite" else postgresql
    db.execute(dialect.insert(Week).on_conflict_do_nothing(), weeks)
