"""Which vendors are called, and how each answered last. No host is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...pipelines.vendors import polls
from ...pipelines.vendors.access import Access
from ...pipelines.vendors.credentials import in_use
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
        source, name = access.source, name_of(access.source.tag)
        shown = VendorSource(source.tag, name, source.label, "waiting", access.credential.origin)
        if (last := known.get(access.id)) and last.account == access.account:
            shown = replace(
                shown,
                state=last.state,
                detail=last.detail or None,
                read_at=last.good_at,
                next_at=last.next_at,
                figures=last.figures,
            )
        if shown.state not in (*polls.ANSWERED, polls.EXPIRED):
            shown = replace(shown, hint=remedy(name, shown.state))
        if shown.state not in polls.ABSENT and (shown.read_at or not access.is_a_guess):
            found.append(shown)
    return found


def notices() -> list[str]:
    """For `init`."""
    called = polled(accesses := in_use())
    names = ", ".join(dict.fromkeys(f"{each.name} ({each.credential})" for each in called))
    said = f"The daemon asks for your usage at {names}. To leave one out: {OFF.format('NAME')}"
    asked = {each.credential.base_url for each in accesses if each.is_a_guess} - {""}
    return ([said] if called else []) + [
        f"It asks {address}, without your key, whether it is a gateway with a budget to read. "
        f"To stop that: {OFF.format('vendor-accounts')}"
        for address in sorted(asked)
    ]
