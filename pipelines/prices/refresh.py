"""Fetch the public price lists, and store what they change on the card."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...settings import clock, spool
from ...settings import rate_snapshots as stored
from ...settings.config import load_config
from ...settings.errors import TokenOpsError
from ...settings.files import locked
from ...settings.model_ids import read_spelling
from ...settings.paths import tilde
from ...settings.rate_snapshots import Entry, Fetch, Snapshot
from ...settings.rates import RateCard
from ...settings.secrets import masked
from ..download import download
from .lint import anomalies
from .quotes import Quote, litellm_quotes, models_dev_quotes
from .revise import known_as, revised

MOST_BYTES = 32 << 20
SECONDS = 60
BUSY = "Another `tokenops pricing refresh` is running. Try again."
SCALED = "scaled"  # the source of a tier that no list gave, moved with the standard rates


class Source(NamedTuple):
    setting: str  # in `pricing.sources`
    quotes: Callable[[Any, datetime], Iterable[Quote]]


# In order of trust. A later one speaks for the models that an earlier one lacks or has wrong.
SOURCES = {
    "litellm": Source("litellm", litellm_quotes),
    "models.dev": Source("models_dev", models_dev_quotes),
}


@dataclass(frozen=True, slots=True)
class Refusal:
    """A quote that was not taken in."""

    provider: str
    model: str
    tier: str
    source: str
    reason: str


class Outcome(NamedTuple):
    snapshot: Snapshot  # with no entries when nothing changed
    path: Path | None  # where it was written
    before: RateCard
    after: RateCard
    refused: list[Refusal]


def refresh_rates(sources: Sequence[str], *, dry_run: bool, actor: str) -> Outcome:
    """Nothing is written unless every source was read."""
    fetched = [_fetch(name) for name in sources]
    with nullcontext() if dry_run else locked(stored.snapshots_folder(), BUSY):
        now, stamps = clock.now().replace(microsecond=0), stored.snapshot_stamps()
        earlier = stored.read_snapshots(stamps)
        if earlier and now < earlier[-1].fetched_at:
            raise TokenOpsError(
                f"The clock says {now:%FT%TZ}, which is before the snapshot "
                f"{tilde(stamps[-1][0])}. Correct the clock, or delete that file."
            )
        intake = _Intake(stored.with_snapshots(earlier), now.date())
        for fetch, quotes in fetched:
            intake.offer(fetch.source, quotes)
        snapshot, path = Snapshot(1, now, [fetch for fetch, _ in fetched], intake.entries), None
        if snapshot.entries and not dry_run:
            path = stored.write_snapshot(snapshot, stamps)
            spool.record_event("pricing_refresh", path.name, actor, sources=list(sources))
    after = stored.with_snapshots([*earlier, snapshot])
    return Outcome(snapshot, path, intake.card, after, intake.refused)


def _fetch(name: str) -> tuple[Fetch, list[Quote]]:
    setting, read = SOURCES[name]
    url = getattr(load_config().pricing.sources, setting)
    fix = f"No rate was changed. Try again later, or check pricing.sources.{setting}."
    try:
        body = download(url, MOST_BYTES, SECONDS)
    except TokenOpsError as error:
        raise TokenOpsError(f"{error} {fix}") from None
    try:
        data = msgspec.json.decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError):
        fault = "is not JSON, or is cut short" if body else "is empty"
        raise TokenOpsError(f"The reply from {masked(url)} {fault}. {fix}") from None
    quotes = list(read(data, clock.now()))
    if not any(quote.tiers for quote in quotes):
        raise TokenOpsError(f"The reply from {masked(url)} has no rates in {name}'s format. {fix}")
    return Fetch(name, masked(url), sha256(body).hexdigest()), quotes


class _Intake:
    """Takes the first sound quote for each model."""

    def __init__(self, card: RateCard, today: date) -> None:
        self.card, self.today = card, today
        self.entries: list[Entry] = []
        self.refused: list[Refusal] = []
        self.settled: dict[str, Quote] = {}

    def offer(self, source: str, quotes: list[Quote]) -> None:
        for quote in sorted(quotes, key=lambda quote: (quote.model, not quote.tiers)):
            if quote.model not in self.settled and self.is_own_model(quote):
                self.entries += self.changes(source, quote)

    def is_own_model(self, quote: Quote) -> bool:
        """An alias may have moved and a dated id be out of date, so neither speaks for a model."""
        if listing := self.card.listing(quote.model):
            return (listing.maker, listing.model) == (quote.maker, quote.model)
        undated = self.settled.get(read_spelling(quote.model).ids[-1])
        return bool(quote.tiers) and not (undated and _headline(undated) == _headline(quote))

    def changes(self, source: str, quote: Quote) -> Iterator[Entry]:
        def refuse(tier: str, reason: str) -> None:
            if (refusal := Refusal(*quote[:2], tier, source, reason)) not in self.refused:
                self.refused.append(refusal)

        if not quote.tiers:
            return refuse("standard", "it gives no price that can be read, or 0")
        old, sound = self.card.in_force(quote.model, self.today), dict(quote.tiers)
        for tier in old:
            if tier in sound and (reason := self.out_of_date(source, quote, tier)):
                refuse(tier, reason)
                if tier == "standard":
                    return None
                del sound[tier]
        new = revised(old, quote._replace(tiers=sound))
        for rate, problem in anomalies(new, private=False):
            return refuse(rate.tier, problem)
        self.settled[quote.model] = quote
        for tier, rates in new.items():
            if (rows := [rate[4:] for rate in rates]) != [rate[4:] for rate in old.get(tier, ())]:
                yield Entry(*quote[:2], tier, source if tier in sound else SCALED, rows)

    def out_of_date(self, source: str, quote: Quote, tier: str) -> str | None:
        """A source that gave today's rate is not behind, so its return to an old one is real."""
        current = self.card.in_force(quote.model, self.today)[tier]
        origin = self.card.origins.get(current[0][1:4])
        history = [rate for rate in self.card.history(quote.model) if rate.tier == tier]
        other = known_as(history, current, quote.tiers[tier])
        if other is None or (origin and origin.source == source):
            return None
        if other.since == current[0].since:
            return "it gives the off-peak rate"
        if other.since > self.today:
            return f"it gives the rate that starts on {other.since}"
        ended = min(rate.since for rate in history if rate.since > other.since)
        return f"it gives the rate from before {ended}"


def _headline(quote: Quote) -> tuple[float, float]:
    base = quote.tiers["standard"][0]
    return base["input"], base["output"]
