"""The options of `experiment` and `verify`."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from ...settings.thresholds.story import IDLE_MINUTES
from ...settings.thresholds.trials import (
    METRICS,
    MOST_DAYS,
    MOST_PAIRS,
    QUALITY,
    TRIAL_DAYS,
    Metric,
)
from ..action_options import command_line
from ..work.options import CheckupOptions, idle_gap_of

ID = "The experiment's id, or the start of it."


@dataclass(frozen=True, slots=True)
class TrialStart:
    provider: Annotated[str, "The provider that serves both models, such as anthropic."]
    baseline_model: Annotated[str, "The model that requests ask for."]
    variant_model: Annotated[str, "The model to try in its place."]
    objective_metric: Annotated[Metric, "What the variant should lower."] = "tokens"
    min_improvement_pct: Annotated[float, "By how much, in the typical pair."] = 10
    guardrails: Annotated[
        list[str] | None, "Each is quality, which always applies, or metric:max-regression-pct."
    ] = None
    max_pairs: Annotated[int, f"How many pairs of executions, up to {MOST_PAIRS}."] = MOST_PAIRS
    duration_days: Annotated[int, f"For how many days, up to {MOST_DAYS}."] = MOST_DAYS

    def __post_init__(self) -> None:
        for name, given, least, most in (
            ("pairs", self.max_pairs, 1, MOST_PAIRS),
            ("days", self.duration_days, 1, MOST_DAYS),
            ("least improvement", self.min_improvement_pct, 0, 99),
        ):
            if not least <= given <= most:
                raise UsageError(f"Give the {name} as {least} to {most}, not {given}.")
        self.limits()

    def limits(self) -> dict[str, float]:
        """The most that each guarded metric may rise, in percent. Of two, the tighter."""
        limits: dict[str, float] = {}
        for given in self.guardrails or ():
            if given == QUALITY:
                continue
            metric, _, text = given.partition(":")
            try:
                limit = float(text.removesuffix("%"))
            except ValueError:
                limit = math.nan
            if metric not in METRICS or not 0 <= limit < math.inf:
                raise UsageError(
                    f"The guardrail {given!r} cannot be used. Give quality, or a metric and the "
                    "percent that it may rise, such as latency_ms:20. "
                    f"Metrics: {', '.join(METRICS)}."
                )
            limits[metric] = min(limit, limits.get(metric, limit))
        return limits

    def command(self) -> str:
        guardrails = (word for each in self.guardrails or () for word in ("--guardrail", each))
        return command_line(
            *("experiment", "start", self.provider, self.baseline_model, self.variant_model),
            *guardrails,
            objective=self.objective_metric,
            min_improvement_pct=self.min_improvement_pct,
            pairs=self.max_pairs,
            days=self.duration_days,
        )


@dataclass(frozen=True, slots=True)
class TrialStop:
    experiment_id: Annotated[str, ID]
    reason: Annotated[str | None, "Why, kept with the experiment."] = None

    def command(self) -> str:
        return command_line("experiment", "stop", self.experiment_id, reason=self.reason)


@dataclass(frozen=True, slots=True)
class TrialOptions:
    experiment_id: Annotated[str | None, f"{ID} Default: the latest."] = None

    def window(self) -> clock.Window:
        from ...settings.periods import EPOCH

        return clock.Window(EPOCH, clock.now())


@dataclass(frozen=True, slots=True)
class VerifyOptions:
    days: Annotated[int, "How many days to look back."] = 30
    all: Annotated[bool, "All of history, in place of --days."] = False
    idle_gap: Annotated[str, "A longer pause starts a new attempt."] = f"{IDLE_MINUTES}m"
    each: Annotated[bool, "Also list every attempt."] = False
    experiment_id: Annotated[str | None, "Compare this experiment, of any age."] = None

    def period(self) -> clock.Window:
        return TrialOptions().window() if self.all else CheckupOptions(self.days).window()

    def window(self) -> clock.Window:
        """All that must be read: a route's evidence is older than the period."""
        self.gap()
        period = self.period()
        trials = TrialOptions().window() if self.experiment_id else clock.last_days(TRIAL_DAYS)
        return clock.Window(min(period.since - timedelta(MOST_DAYS), trials.since), period.until)

    def gap(self) -> timedelta:
        return idle_gap_of(self.idle_gap)
