"""The plans that can be set, and their list prices."""

from dataclasses import dataclass
from datetime import date

from ...settings import clock, periods
from ...settings.plans import catalog
from .options import CatalogOptions


@dataclass(frozen=True, slots=True)
class Offer:
    id: str
    provider: str | None
    display: str
    monthly_usd: float | None
    per_seat: bool
    covers: bool
    family: str | None
    multiples: dict[int, float | None]
    allowance: str


@dataclass(frozen=True, slots=True)
class Catalog:
    on: date
    plans: list[Offer]


def build(options: CatalogOptions) -> Catalog:
    day = (periods.start_of("--on", options.on, "UTC") if options.on else clock.now()).date()
    plans = [plan for plan in catalog(day) if options.wants(plan.provider)]
    return Catalog(
        day, [Offer(*(getattr(plan, name) for name in Offer.__slots__)) for plan in plans]
    )
