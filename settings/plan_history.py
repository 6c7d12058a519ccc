"""`plan-history.jsonl`: who said that which plan holds, and the periods that follow from it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from .periods import EPOCH
from .sections.general import LimitWindow
from .state_files import Moment

FILE = "plan-history.jsonl"
FOREVER = datetime(2200, 1, 1, tzinfo=UTC)


class Binding(Struct, frozen=True, omit_defaults=True):
    """One line. With no `since` it holds from `recorded`, or for all time if it is the first."""

    provider: str
    plan: str  # empty for none
    recorded: Moment
    since: Moment | None = msgspec.field(default=None, name="from")
    account: str | None = None  # None for all of the provider's
    actor: str | None = None
    reported: str | None = None  # the client's own name for the plan, when the actor is a client
    price: Annotated[float, Meta(ge=0)] | None = None
    currency: str | None = None
    spend_limit_usd: Annotated[float, Meta(gt=0)] | None = None
    limit_window: LimitWindow | None = None
    rate_factor: Annotated[float, Meta(gt=0)] | None = None


class Span(NamedTuple):
    binding: Binding
    since: datetime
    until: datetime


def holders(history: Iterable[Binding]) -> list[tuple[str, str | None]]:
    """Each provider and account that has a line, a provider's own line first."""
    found = {(line.provider, line.account) for line in history}
    return sorted(found, key=lambda holder: (holder[0], holder[1] or ""))


def spans(history: Sequence[Binding], provider: str, account: str | None) -> list[Span]:
    """An account's plans in order, from its own lines and those for all accounts."""
    heeded = list(_heeded(_dated(_lines(history, provider, account))))
    ends = [since for since, _ in heeded[1:]]
    return [
        Span(line, since, until)
        for (since, line), until in zip(heeded, [*ends, FOREVER], strict=False)
        if line.plan and since < until
    ]


def in_force(
    history: Sequence[Binding], provider: str, account: str | None, at: datetime
) -> Span | None:
    return next((s for s in spans(history, provider, account) if s.since <= at < s.until), None)


def starts(history: Sequence[Binding]) -> list[tuple[datetime, Binding]]:
    """Every line with the time that it names, by that time and then by when it was recorded."""
    found = [
        (since, line)
        for provider, account in holders(history)
        for since, line in _lines(history, provider, account)
        if line.account == account
    ]
    return sorted(found, key=lambda start: (start[0], start[1].recorded))


def _lines(
    history: Sequence[Binding], provider: str, account: str | None
) -> list[tuple[datetime, Binding]]:
    """The lines that bear on an account, in the order recorded, each with its start."""
    lines = [
        line for line in history if line.provider == provider and line.account in (account, None)
    ]
    lines.sort(key=lambda line: line.recorded)
    return [(line.since or (line.recorded if at else EPOCH), line) for at, line in enumerate(lines)]


def _dated(lines: Iterable[tuple[datetime, Binding]]) -> list[tuple[datetime, Binding]]:
    """By start. A backdated line overrules what clients had reported of the time since."""
    kept: list[tuple[datetime, Binding]] = []
    for since, line in lines:
        if not line.reported:
            kept = [(at, each) for at, each in kept if at < since or not each.reported]
        kept.append((since, line))
    return sorted(kept, key=lambda start: start[0])


def _heeded(lines: Iterable[tuple[datetime, Binding]]) -> Iterator[tuple[datetime, Binding]]:
    """A client's echo does not replace the user's terms, nor does a default an account's own."""
    last = None
    for since, line in lines:
        echo = last and line.reported and line.plan == last.plan
        own = last and last.plan and last.account and not last.reported and not line.account
        if not (echo or own):
            yield since, (last := line)
