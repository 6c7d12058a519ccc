"""The next upload, as bytes. The same rows and the same past give the same bytes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import NAMESPACE_OID, uuid5

import msgspec

from ...reports.answer import opened
from ...reports.warnings import describe_faults
from ...settings import clock, daemon, notes
from ...settings.enrolment import Uploads
from ...settings.errors import TokenOpsError
from ...settings.sections.team import Team
from ...settings.team_wire import MAX_BUCKETS, MAX_BYTES, MAX_DAYS, VERSION, Bucket, Upload

TABLES = ("turns", "readings", "steps", "instructions", "marks")
RUN_UP = timedelta(days=14)  # read too, for the instructions that the first day's turns answer
FURTHEST_BACK = timedelta(days=3650)
ENVELOPE_BYTES = 2000  # of an upload with no bucket
TICK = timedelta(milliseconds=1)


@dataclass(frozen=True, slots=True)
class Pending:
    uploads: list[Upload]  # the oldest days first
    digest: str
    read_at: datetime
    warnings: list[str]

    @property
    def bodies(self) -> list[bytes]:
        return list(map(msgspec.json.encode, self.uploads))


def pending(team: Team, past: Uploads) -> Pending:
    """The last `team.days` days, and every day since the last upload."""
    now = clock.now()
    today = now.date()
    resumed = max(past.through or now, now - FURTHEST_BACK).date()
    first = min(today - timedelta(team.days - 1), resumed)
    days = [first + timedelta(number) for number in range((today - first).days + 1)]
    rows, warnings = _rows(datetime.combine(first, time(), UTC), now, past.kept_through)
    latest = max([datetime.combine(today, time(), UTC), *(row.pop("latest") for row in rows)])
    buckets: list[Bucket] = []
    for row in rows:
        try:
            buckets.append(msgspec.convert(row, Bucket))
        except msgspec.ValidationError as error:
            warnings.append(f"Left out {row['repo']} on {row['day']}: {error}.")
    digest = notes.digest(days, buckets)
    computed_at = _computed_at(latest, digest, past, now)
    uploads = [_upload(*batch, computed_at) for batch in batched(days, buckets)]
    return Pending(uploads, digest, now, warnings)


def _rows(
    since: datetime, now: datetime, kept_through: datetime | None
) -> tuple[list[dict[str, Any]], list[str]]:
    with opened(TABLES, clock.Window(since - RUN_UP, now)) as context:
        unread = [each for each in context.run["faults"] if each.kind in ("unreadable", "unknown")]
        if unread:
            raise TokenOpsError(
                " ".join(describe_faults(unread))
                + " So nothing is uploaded: a partial day would replace a whole one."
            )
        import polars as pl  # not before the readers have forked

        moment, run = pl.col("time"), context.run
        shares = run["team_shares"].filter(moment >= since, moment > (kept_through or since - TICK))
        return run.varied(team_shares=shares)["team_buckets"].collect().to_dicts(), context.warnings


def _computed_at(latest: datetime, digest: str, past: Uploads, now: datetime) -> datetime:
    """The time of the latest row, not of the clock, so that a preview can show it.

    The server keeps the later of two computations, so changed figures always get a later one.
    """
    if not past.computed_at or past.computed_at > now + timedelta(hours=1):  # a clock put right
        return latest
    return past.computed_at if digest == past.digest else max(latest, past.computed_at + TICK)


def batched(days: list[date], buckets: list[Bucket]) -> Iterator[tuple[list[date], list[Bucket]]]:
    """Runs of whole days, each within the server's limits."""
    by_day: dict[date, list[Bucket]] = defaultdict(list)
    for bucket in buckets:
        by_day[bucket.day].append(bucket)
    run: list[date] = []
    held: list[Bucket] = []
    size = ENVELOPE_BYTES
    for day in days:
        more = len(msgspec.json.encode(by_day[day]))
        full = len(run) == MAX_DAYS or len(held) + len(by_day[day]) > MAX_BUCKETS
        if run and (full or size + more > MAX_BYTES):
            yield run, held
            run, held, size = [], [], ENVELOPE_BYTES
        run.append(day)
        held += by_day[day]
        size += more
    yield run, held


def _upload(days: list[date], buckets: list[Bucket], computed_at: datetime) -> Upload:
    version = daemon.build()
    return Upload(
        schema=1,
        batch_id=str(uuid5(NAMESPACE_OID, notes.digest(computed_at.timestamp(), days, buckets))),
        computed_at=computed_at,
        client_version=version if re.fullmatch(VERSION, version) else None,
        days=days,
        buckets=buckets,
    )
