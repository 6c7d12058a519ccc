"""Which vendors are called, and how each answered last. No host is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ...pipelines.vendors import polls
from ...pipelines.vendors.credentials import Access, in_use
from ...pipelines.vendors.names import name_of
from ...pipelines.vendors.outcome import Figure
from .words import OFF, remedy


@dataclass(frozen=True, slots=True)
class VendorSource:
    source: str
    name: str  # for `setup` and `enable`
    label: str
    state: str
    credential: str | None = None  # where it was found
    detail: str | None = None
    hint: str | None = None
    rows: int | None = None  # in the lake, within the window
    read_at: datetime | None = None  # of `figures`, the last good reading
    next_at: datetime | None = None
    figures: list[Figure] = field(default_factory=list[Figure])


def polled(accesses: Sequence[Access] | None = None) -> list[VendorSource]:
    """An address or a file is left out until a gateway or an app is found there."""
    known, found = polls.load(), list[VendorSource]()
    for access in in_use() if accesses is None else accesses:
        source, last = access.source, known.get(access.id)
        last = last if last and last.account == access.account else None
        state, name = last.state if last else "waiting", name_of(source.tag)
        if state in polls.ABSENT or (access.is_a_guess and not (last and last.good_at)):
            continue
        found.append(
            VendorSource(
                source.tag,
                name,
                source.label,
                state,
                access.credential.origin,
                last.detail or None if last else None,
                None if state in (*polls.ANSWERED, polls.EXPIRED) else remedy(name, state),
                None,
                last and last.good_at,
                last and last.next_at,
                last.figures if last else [],
            )
        )
    return found


def notices() -> list[str]:
    """For `init`."""
    called = polled(accesses := in_use())
    names = ", ".join(dict.fromkeys(f"{each.name} ({each.credential})" for each in called))
    said = [f"The daemon asks for your usage at {names}. To leave one out: {OFF.format('NAME')}"]
    asked = {each.credential.base_url for each in accesses if each.is_a_guess} - {""}
    return said * bool(called) + [
        f"It asks {address}, without your key, whether it is a gateway with a budget to read. "
        f"To stop that: {OFF.format('vendor-accounts')}"
        for address in sorted(asked)
    ]
