"""What a day usually comes to, and the most that is still ordinary, from the days before it."""

from collections.abc import Mapping, Sequence
from math import expm1, isfinite, log, log1p, sqrt
from statistics import fmean
from typing import NamedTuple

from ...settings.thresholds import anomalies as rule
from .holt import smooth

WEEK = 7


class Band(NamedTuple):
    usual_usd: float | None = None
    high_usd: float | None = None


def band(history: Sequence[float | None]) -> Band:
    """For the day after `history`, in which None is unknown. A fit that fails gives no band."""
    known = {day: usd for day, usd in enumerate(history, -len(history)) if usd is not None}
    if len(known) < rule.FEWEST_DAYS:
        return Band()
    try:
        found = _band({day: log1p(usd) for day, usd in known.items()})
    except (ArithmeticError, ValueError):
        return Band()
    return Band(*found) if all(map(isfinite, found)) else Band()


def _band(logs: Mapping[int, float]) -> tuple[float, float]:
    """Days count from the one to forecast, which is 0."""
    if not any(logs.values()):
        return 0.0, 0.0
    from scipy.special import stdtrit

    typical = _typical(logs)
    gaps = [size - typical[day % WEEK] for day, size in logs.items() if day % WEEK in typical]
    if any(typical.values()):
        gaps = _lifted(gaps)
    level, trend, squares = smooth(gaps, fmean(gaps), 0, rule.LEVEL_SMOOTHING, rule.TREND_SMOOTHING)
    spare = len(gaps) - len(set(typical.values()))
    spread = max(sqrt(squares / spare), rule.LEAST_SPREAD)
    usual = max(0.0, typical.get(0, max(typical.values())) + level + trend)
    return expm1(usual), expm1(usual + spread * stdtrit(spare, (100 + rule.BAND_PERCENT) / 200))


def _typical(logs: Mapping[int, float]) -> dict[int, float]:
    """The middle worked day, by day of the week: one figure for the weekend and one for the rest.

    A weekend that is seldom worked has none, and is held to the band of a working day.
    """
    weekend = _weekend(logs)
    quiet = [size for day, size in logs.items() if size and day % WEEK in weekend]
    busy = [size for day, size in logs.items() if size and day % WEEK not in weekend]
    if len(busy) < rule.FEWEST_WORKED_DAYS:
        return dict.fromkeys(range(WEEK), 0.0)
    weekdays = dict.fromkeys(set(range(WEEK)) - weekend, _middle(busy))
    if len(quiet) < rule.FEWEST_WORKED_WEEKEND_DAYS:
        return weekdays
    if _middle(busy) - _middle(quiet) < log(rule.WEEKEND_QUIETER_TIMES):
        return dict.fromkeys(range(WEEK), _middle(busy + quiet))
    return weekdays | dict.fromkeys(weekend, _middle(quiet))


def _middle(logs: list[float]) -> float:
    """The mean without the highest and lowest fifth: on so few days, steadier than a median."""
    cut = len(logs) // 5
    return fmean(sorted(logs)[cut : len(logs) - cut])


def _weekend(logs: Mapping[int, float]) -> set[int]:
    """The quietest two days in a row, which are not Saturday and Sunday everywhere."""
    pairs = ({first, (first + 1) % WEEK} for first in range(WEEK))
    return min(
        pairs, key=lambda pair: fmean([v for d, v in logs.items() if d % WEEK in pair] or [0])
    )


def _lifted(gaps: list[float]) -> list[float]:
    """On a log scale one idle day would outweigh a month, so it counts as a slow day does.

    The result is centred, or someone who works two days a week would find both unusual.
    """
    above = [gap**2 for gap in gaps if gap > 0]
    lowest = -rule.LOWEST_SPREADS * sqrt(fmean(above or [0]))
    lifted = [max(gap, lowest) for gap in gaps]
    centre = fmean(lifted)
    return [gap - centre for gap in lifted]
