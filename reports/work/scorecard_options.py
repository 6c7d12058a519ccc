"""The options of `scorecard`, `spend units` and `task list`."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ..options import Until
from .options import CheckupOptions

if TYPE_CHECKING:
    from ...settings.thresholds.grades import Metric


def with_baseline(period: clock.Window) -> clock.Window:
    """All that must be read. It runs to now, as work is often committed or judged later."""
    from ...settings.thresholds.scorecard import baseline_of
    from ...settings.thresholds.waste import SIZING_READ_DAYS

    now = clock.now()
    since = min(baseline_of(period).since, now - timedelta(SIZING_READ_DAYS))
    return clock.Window(since, max(now, period.until))


@dataclass(frozen=True, slots=True)
class UnitsOptions:
    since: Annotated[str | None, "Start, such as 30d, 2026-03-15 or all. Default: 7d."] = None
    until: Until = None
    tz: Annotated[str | None, "The time zone of dates, such as Europe/Berlin."] = None

    def period(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, self.until, self.tz, default="7d")

    def window(self) -> clock.Window:
        return with_baseline(self.period())


@dataclass(frozen=True, slots=True)
class ScorecardOptions:
    days: Annotated[int, "How many days to grade."] = 7
    fvt_seconds: Annotated[float | None, "Grade this first-value time instead."] = None
    teu_pct: Annotated[float | None, "Grade this token efficiency instead."] = None
    sac_pct: Annotated[float | None, "Grade this spend attribution instead."] = None
    threshold: Annotated[list[str] | None, "A KPI's A, B and C, such as chr=95/80/60."] = None

    def __post_init__(self) -> None:
        for name, value in self.given_values().items():
            timed = name == "fvt"
            if not (math.isfinite(value) and value >= 0 and (timed or value <= 100)):
                flag, allowed = ("seconds", "0 or more") if timed else ("pct", "0 to 100")
                raise UsageError(f"--{name}-{flag} is {value:g}. Give a number, {allowed}.")
        self.metrics()

    def given_values(self) -> dict[str, float]:
        given = {"fvt": self.fvt_seconds, "teu": self.teu_pct, "sac": self.sac_pct}
        return {name: value for name, value in given.items() if value is not None}

    def metrics(self) -> "dict[str, Metric]":
        from ...settings.thresholds.scorecard import KPIS

        metrics = dict(KPIS)
        for given in self.threshold or ():
            name, _, bounds = given.lower().partition("=")
            if name not in KPIS:
                raise UsageError(f"--threshold is {given!r}. Name one of: {', '.join(KPIS)}.")
            metrics[name] = _rebounded(name, KPIS[name], bounds)
        return metrics

    def period(self) -> clock.Window:
        return CheckupOptions(self.days).window()

    def window(self) -> clock.Window:
        return with_baseline(self.period())


def _rebounded(name: str, metric: "Metric", text: str) -> "Metric":
    try:
        a, b, c = map(float, text.split("/"))
    except ValueError:
        a = b = c = math.nan
    low, high = (c, a) if metric.higher_is_better else (a, c)
    if not 0 <= low < b < high < math.inf:
        usual = "/".join(f"{bound:g}" for bound in metric.bounds)
        raise UsageError(
            f"--threshold is {f'{name}={text}'!r}. Give three numbers, the best first, "
            f"such as {name}={usual}."
        )
    return metric._replace(bounds=(a, b, c))


@dataclass(frozen=True, slots=True)
class TaskOptions:
    since: Annotated[str | None, "Only tasks open since, such as 7d or all. Default: 30d."] = None
    metrics: Annotated[bool, "Add the turns, tokens and API value of each task."] = False

    def period(self) -> clock.Window:
        from ...settings.periods import window_of

        return window_of(self.since, None)

    def window(self) -> clock.Window:
        """Back to the start of the oldest task that is listed."""
        from ...settings.tasks import read_tasks

        period = self.period()
        starts = [task.started_at for task in read_tasks()[0] if task.open_since(period.since)]
        return clock.Window(min([*starts, period.until]), period.until)
