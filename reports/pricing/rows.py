"""What the pricing reports share: choosing a card, its rows, and how two cards differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from ...settings import clock
from ...settings.errors import UsageError
from ...settings.rate_snapshots import Snapshot, read_snapshots, snapshot_stamps, with_snapshots
from ...settings.rates import PRICES, Rate, RateCard


class Selection(NamedTuple):
    """List prices as they were known at one time, and the day to read them for."""

    card: RateCard
    day: date
    snapshots: list[Snapshot]


@dataclass(frozen=True, slots=True)
class Place:
    """Which requests a row prices."""

    provider: str
    model: str
    tier: str
    from_minute: int
    from_tokens: int


@dataclass(frozen=True, slots=True)
class Change(Place):
    price: str
    before: float | None
    after: float | None
    percent: float | None


@dataclass(frozen=True, slots=True)
class Listed:
    """A tier that only one of two cards has, with its rates for a short prompt."""

    provider: str
    model: str
    tier: str
    input: float
    output: float


@dataclass(frozen=True, slots=True)
class Difference:
    changes: list[Change]
    added: list[Listed]
    removed: list[Listed]


def selected(option: str, selector: str) -> Selection:
    word, today = selector.strip().lower(), clock.now().date()
    if word == "baseline":
        return Selection(with_snapshots([]), today, [])
    moment = None if word == "latest" else _moment(option, selector)
    stored = read_snapshots(snapshot_stamps())
    snapshots = [each for each in stored if moment is None or each.fetched_at <= moment]
    return Selection(with_snapshots(snapshots), moment.date() if moment else today, snapshots)


def _moment(option: str, selector: str) -> datetime:
    try:
        moment = datetime.fromisoformat(selector.strip().upper())
        if moment.tzinfo:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise UsageError(
        f"{option} is {selector!r}. Give latest, baseline, or an RFC 3339 time such as "
        "2027-01-02T09:30:00Z."
    )


def place(rate: Rate) -> tuple[str, str, str, int, int]:
    return rate.maker, rate.model, rate.tier, rate.from_minute, rate.from_tokens


def by_maker(card: RateCard) -> list[str]:
    return [model for _, model in sorted((maker, m) for m, maker in card.models().items())]


def difference(before: Selection, after: Selection) -> Difference:
    old, new = _tiers(before), _tiers(after)
    return Difference(
        [change for key in new if key in old for change in _changes(old[key], new[key])],
        [_listed(rows[0]) for key, rows in new.items() if key not in old],
        [_listed(rows[0]) for key, rows in old.items() if key not in new],
    )


def _tiers(chosen: Selection) -> dict[tuple[str, str], list[Rate]]:
    return {
        (model, tier): rows
        for model in by_maker(chosen.card)
        for tier, rows in chosen.card.in_force(model, chosen.day).items()
    }


def _listed(rate: Rate) -> Listed:
    return Listed(rate.maker, rate.model, rate.tier, rate.input, rate.output)


def _changes(old: list[Rate], new: list[Rate]) -> Iterator[Change]:
    """Wherever either has a row, so that a threshold that came or went shows too."""
    for minute, size in sorted({rate[4:6] for rate in (*old, *new)}):
        was, now = (
            [rate for rate in rows if rate.from_minute <= minute and rate.from_tokens <= size][-1]
            for rows in (old, new)
        )
        for price in PRICES:
            before, after = getattr(was, price), getattr(now, price)
            if before != after:
                percent = round(100 * (after / before - 1), 2) if before and after else None
                yield Change(*now[:3], minute, size, price, before, after, percent)
