"""Send the figures, unless a boundary holds them. Nothing is queued: the lake is the queue."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from ...guards.boundaries import crossing
from ...pipelines.snapshot import write_snapshot
from ...settings import clock
from ...settings.config import load_config
from ...settings.enrolment import Uploads, editing, enrolment, stored_enrolment
from ...settings.errors import TokenOpsError
from ...settings.files import locked
from ...settings.sections.team import Team
from ...settings.team_wire import Receipt
from . import governance
from .batches import Pending, pending
from .server import Server


@dataclass(frozen=True, slots=True)
class Sent:
    org_name: str
    first_day: date
    last_day: date
    buckets: int
    duplicate: bool  # the server had all of it already
    warnings: list[str]


def preview() -> Pending:
    team = load_config().team
    joined = stored_enrolment(team)
    return pending(team, joined.uploads if joined else Uploads())


def sync() -> Sent:
    team = load_config().team
    enrolment(team)
    warnings = governance.renew()  # first: a new rule may hold this very upload
    if not team.enabled:
        raise TokenOpsError("Uploads are off. Run `tokenops config set team.enabled true`.")
    with locked(team.file.with_suffix(".upload")):
        try:
            return _sync(team, warnings)
        except TokenOpsError as error:
            with suppress(TokenOpsError), editing(team) as state:
                state.uploads.error = str(error)
            raise


def _sync(team: Team, warnings: list[str]) -> Sent:
    joined = enrolment(team)
    due = pending(team, joined.uploads)
    if refusal := crossing.check(write_snapshot(), "share", "team").refusal:
        governance.exchange_approvals()
        raise TokenOpsError(f"Nothing was uploaded. {refusal}")
    with editing(team) as state:  # before sending, since the server may take it and not answer
        state.uploads.digest, state.uploads.computed_at = due.digest, due.uploads[0].computed_at
    server, receipts = Server(joined.url, joined.device_token), list[Receipt]()
    for upload, body in zip(due.uploads, due.bodies, strict=True):
        receipts.append(server.ask("POST ingest", body, Receipt))
        end = datetime.combine(upload.days[-1], time.max, UTC)
        with editing(team) as state:
            state.uploads.through = min(due.read_at, max(end, state.uploads.through or end))
    with editing(team) as state:
        state.uploads.sent_at, state.uploads.error = clock.now(), None
    if stale := sorted(day for receipt in receipts for day in receipt.stale):
        warnings.append(f"The server kept its own figures for days from {stale[0]} to {stale[-1]}.")
    return Sent(
        joined.org_name,
        due.uploads[0].days[0],
        due.uploads[-1].days[-1],
        sum(len(upload.buckets) for upload in due.uploads),
        all(receipt.duplicate for receipt in receipts),
        [*warnings, *due.warnings],
    )
