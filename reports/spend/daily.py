"""Each day's usage, model by model."""

from dataclasses import dataclass
from datetime import date

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...settings.clock import Window
from ..answer import Context
from ..options import WeekOptions
from ..usage import Usage


@dataclass(frozen=True, slots=True)
class Row(Usage):
    day: date
    model: str | None


@dataclass(frozen=True, slots=True)
class Daily:
    window: Window
    timezone: str
    rows: list[Row]
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: WeekOptions, context: Context) -> Daily:
    run = context.run
    currency, rate_warnings = shown_rate()
    rows, warnings = run.rows("daily_usage", Row), context.warnings + rate_warnings
    return Daily(run.window, run["zone"], rows, currency, warnings, context.demo)
