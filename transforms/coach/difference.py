"""How much less one group of sessions spent than another, and whether that is more than luck.

Spend is heavy-tailed and a holdout is small, so a mean is far from normal and a t interval misses.
This one inverts a permutation test, which needs no shape: it holds every factor by which one side
could be scaled and still pass for a random draw from both.
"""

from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple
from zlib import crc32

import polars as pl

FEWEST_A_SIDE = 5
CONFIDENCE = 0.95
SHUFFLES = 999
FIGURES = pl.Struct(
    {**dict.fromkeys(("estimate", "low", "high"), pl.Float64), "established": pl.Boolean}
)


class Difference(NamedTuple):
    """The control's mean less the treated's, so a saving is positive. None with too few."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    established: bool = False  # the interval leaves out zero, on either side


def difference(treated: Iterable[float], control: Iterable[float]) -> Difference:
    """Give one figure a session, none negative. The same figures always give the same interval."""
    ours, theirs = sorted(treated), sorted(control)
    if min(len(ours), len(theirs)) < FEWEST_A_SIDE:
        return Difference()
    total = sum(ours) + sum(theirs)
    low, high = (
        total * (2 * share - 1) / (len(ours) * (1 - share) + len(theirs) * share)
        for share in _plausible_shares(ours, theirs)
    )
    return Difference(fmean(theirs) - fmean(ours), low, high, low > 0 or high < 0)


def difference_in(figure: str, control: str) -> pl.Expr:
    """For `agg`: a group's difference as a struct. Sessions with no figure are left out."""

    def of_group(sessions: pl.Series) -> pl.Series:
        known = sessions.struct.unnest().drop_nulls()
        found = difference(known.filter(~pl.col(control))[figure], known.filter(control)[figure])
        return pl.Series([found._asdict()], dtype=FIGURES)

    return pl.struct(figure, control).map_batches(of_group, FIGURES, returns_scalar=True)


def _plausible_shares(treated: list[float], control: list[float]) -> tuple[float, float]:
    """Bounds on control / (control + treated), which unlike their ratio is finite at zero.

    A shuffle swaps some sessions between the sides, and ties with what was seen at just the
    factor that makes the swapped sums equal. So the bounds are quantiles of those factors.
    """
    import numpy as np
    from scipy.stats import permutation_test  # pyright: ignore

    values, split = np.array(treated + control, float), len(treated)

    def tying_share(left: Any, right: Any, axis: int) -> Any:
        came = (values[left] * (left >= split)).sum(axis)
        went = (values[right] * (right < split)).sum(axis)
        with np.errstate(invalid="ignore"):
            return came / (came + went)

    sides = np.split(np.arange(len(values)), [split])
    seed = crc32(values.round(6).tobytes())  # one fixed seed would err the same way for everyone
    test: Any = permutation_test(sides, tying_share, n_resamples=SHUFFLES, batch=250, rng=seed)  # pyright: ignore
    # Swapping nothing, or only zeros, ties at every factor and so counts against both bounds.
    lows, highs = (np.sort(np.nan_to_num(test.null_distribution, nan=end)) for end in (0, 1))
    tail = int((1 - CONFIDENCE) / 2 * (len(lows) + 1))
    return float(lows[tail - 1]), float(highs[-tail])
