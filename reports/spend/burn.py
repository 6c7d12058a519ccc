"""How fast usage has gone over the last hours."""

from dataclasses import dataclass
from datetime import datetime

from ...settings.clock import Window
from ..answer import Context
from ..program_options import BurnOptions
from ..usage import Usage


@dataclass(frozen=True, slots=True)
class Hour(Usage):
    hour: datetime


@dataclass(frozen=True, slots=True)
class Rate(Usage):
    tokens_per_hour: float
    usd_per_hour: float | None


@dataclass(frozen=True, slots=True)
class Burn:
    window: Window
    total: Rate
    hours: list[Hour]  # newest first, and only those with a turn
    warnings: list[str]


def build(options: BurnOptions, context: Context) -> Burn:
    run = context.run.varied(included_sources=options.sources())
    total = run.rows("burn_rate", Rate)[0]
    return Burn(run.window, total, run.rows("usage_by_hour", Hour), context.warnings)
