"""What a refresh fetched, took in and refused."""

from dataclasses import dataclass
from datetime import datetime

from ...pipelines.prices.refresh import Outcome, Refusal
from ...settings.rate_snapshots import Fetch
from .rows import Change, Listed, Selection, difference


@dataclass(frozen=True, slots=True)
class Refreshed:
    fetched_at: datetime
    fetches: list[Fetch]
    changes: list[Change]
    added: list[Listed]
    refused: list[Refusal]
    dry_run: bool
    path: str | None  # of the snapshot, if one was written


def describe(outcome: Outcome, dry_run: bool) -> Refreshed:
    at = outcome.snapshot.fetched_at
    found = difference(
        *(Selection(card, at.date(), []) for card in (outcome.before, outcome.after))
    )
    path = str(outcome.path) if outcome.path else None
    fetches = outcome.snapshot.fetches
    return Refreshed(at, fetches, found.changes, found.added, outcome.refused, dry_run, path)
