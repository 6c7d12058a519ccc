"""Where a daily series is heading. Its parameters are fixed, so one series has one answer."""

import warnings
from collections.abc import Sequence
from math import fsum, sqrt
from statistics import linear_regression, median
from typing import Literal, NamedTuple

import polars as pl

from ...settings.thresholds.forecast import (
    BAND_SIGMAS,
    FEWEST_BESIDE_SPIKE,
    FEWEST_FOR_HOLT,
    FEWEST_POINTS,
    LEVEL_SMOOTHING,
    SPIKE_TIMES,
    TREND_SMOOTHING,
)

FIT = {"method": pl.String(), **dict.fromkeys(("level", "trend", "sigma"), pl.Float64())}


class Fit(NamedTuple):
    method: Literal["holt", "linear"]
    level: float  # at the last point
    trend: float
    sigma: float | None  # two points leave no error to measure

    def ahead(self, steps: int) -> tuple[float, float | None, float | None]:
        """The expected value and the low and high ends of its band, none below zero."""
        expected = self.level + steps * self.trend
        if self.sigma is None:
            return max(0.0, expected), None, None
        reach = BAND_SIGMAS * self.sigma * sqrt(steps)
        return max(0.0, expected), max(0.0, expected - reach), max(0.0, expected + reach)


def with_fit(histories: pl.LazyFrame) -> pl.LazyFrame:
    """Adds the fit of each row's `amounts`, of which there must be `FEWEST_POINTS`."""

    def fits(amounts: pl.Series) -> pl.Series:
        return pl.DataFrame(list(map(fit, amounts.to_list())), FIT, orient="row").to_struct()

    fitted = pl.col("amounts").map_batches(fits, pl.Struct(FIT))
    return histories.with_columns(fit=fitted).unnest("fit")


def fit(series: Sequence[float]) -> Fit | None:
    if len(series) < FEWEST_POINTS:
        return None
    if (at := spike(series)) is not None:
        usual = median(value for day, value in enumerate(series) if value and day != at)
        series = [*series[:at], usual, *series[at + 1 :]]
    return _holt(series) if len(series) >= FEWEST_FOR_HOLT else _line(series)


def spike(series: Sequence[float]) -> int | None:
    """The place of a day that stands alone above the rest, which would be taken for a trend."""
    worked = sorted(filter(None, series))
    if len(worked) > FEWEST_BESIDE_SPIKE and worked[-1] > SPIKE_TIMES * worked[-2]:
        return series.index(worked[-1])
    return None


def _holt(series: Sequence[float]) -> Fit:
    first, *rest = series
    level, trend, squares = smooth(rest, first, rest[0] - first, LEVEL_SMOOTHING, TREND_SMOOTHING)
    return Fit("holt", level, trend, sqrt(squares / (len(series) - 2)))


def smooth(
    series: Sequence[float], level: float, trend: float, alpha: float, beta: float
) -> tuple[float, float, float]:
    """From a level and trend to those at the last point, and the sum of squared one-step errors."""
    from statsmodels.tsa.holtwinters import Holt

    model = Holt(series, initialization_method="known", initial_level=level, initial_trend=trend)
    with warnings.catch_warnings(action="ignore"):  # a perfect fit has no AIC, which is unused
        fitted = model.fit(alpha, beta, optimized=False)
    # Not `fitted.sse`, whose last digit depends on where in memory the errors lie.
    return float(fitted.level[-1]), float(fitted.trend[-1]), fsum(fitted.resid**2)


def _line(series: Sequence[float]) -> Fit:
    slope, start = linear_regression(range(len(series)), series)
    squares = sum((value - start - slope * step) ** 2 for step, value in enumerate(series))
    sigma = sqrt(squares / spare) if (spare := len(series) - 2) else None
    return Fit("linear", start + slope * (len(series) - 1), slope, sigma)
