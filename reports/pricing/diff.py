"""How list prices differ between two times."""

from dataclasses import dataclass

from .options import PricingDiffOptions
from .rows import Change, Listed, difference, selected


@dataclass(frozen=True, slots=True)
class RatesDiff:
    from_snapshot: str
    to_snapshot: str
    changes: list[Change]
    added: list[Listed]
    removed: list[Listed]


def build(options: PricingDiffOptions) -> RatesDiff:
    found = difference(selected("--from", options.from_), selected("--to", options.to))
    return RatesDiff(options.from_, options.to, found.changes, found.added, found.removed)
