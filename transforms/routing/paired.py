"""Whether the two sides of matched pairs differ by more than the draw could explain.

A coin gave each side its arm, so between equal arms each difference is as likely with its sign
flipped. The interval inverts that test, and is exact for a handful of pairs of any shape.
"""

from collections.abc import Iterable
from math import sqrt
from statistics import fmean, stdev
from typing import Any, NamedTuple
from zlib import crc32

import polars as pl

from ...settings.thresholds.trials import EARLY_RISK, FINAL_RISK, MOST_PAIRS, POOLED_RISK

FLIPS = 4096  # every way to flip up to 12 pairs, and a sample of those of more
MOST_FORESEEN = 1000
FIGURES = pl.Struct(
    dict.fromkeys(("mean", "low", "high", "confidence"), pl.Float64) | {"more_pairs": pl.Int64}
)


class Paired(NamedTuple):
    mean: float | None = None
    low: float | None = None  # None while no result at all could leave out zero
    high: float | None = None
    confidence: float | None = None
    more_pairs: int | None = None  # for a verdict, if they go on like these; None for no telling


def paired(differences: Iterable[float], planned: int | None) -> Paired:
    """Only the look at all the `planned` pairs takes the larger risk, so any look may be taken."""
    values = sorted(differences)
    pairs, mean = len(values), fmean(values) if values else None
    if not _decidable(pairs, planned):
        return Paired(mean, more_pairs=_more_pairs(values, planned))
    low, high = _plausible_means(values, risk := _risk(pairs, planned))
    more = 0 if low > 0 or high < 0 else _more_pairs(values, planned)
    return Paired(mean, low, high, 1 - risk, more)


def paired_in(difference: pl.Expr, planned: pl.Expr) -> pl.Expr:
    """For `agg`: a group's result as a struct. Pairs with no difference known are left out."""

    def of_group(pairs: pl.Series) -> pl.Series:
        values, plans = pairs.struct.unnest()
        return pl.Series(
            [paired(values.drop_nulls(), next(iter(plans), None))._asdict()], dtype=FIGURES
        )

    both = pl.struct(difference=difference, planned=planned)
    return both.map_batches(of_group, FIGURES, returns_scalar=True)


def _risk(pairs: int, planned: int | None) -> float:
    return FINAL_RISK if pairs == planned else EARLY_RISK if pairs <= MOST_PAIRS else POOLED_RISK


def _decidable(pairs: int, planned: int | None) -> bool:
    """Whether all pairs leaning one way would be rare enough."""
    return 2 * 0.5**pairs <= _risk(pairs, planned)


def _plausible_means(values: list[float], risk: float) -> tuple[float, float]:
    """Flipping some pairs ties with what was seen at just one shift: the mean of those pairs."""
    if values[0] == values[-1]:  # as when no outcome differs
        return values[0], values[0]
    import numpy as np
    from scipy.stats import permutation_test  # pyright: ignore

    seen = np.array(values)

    def tying_shift(signs: Any, axis: int) -> Any:
        with np.errstate(invalid="ignore"):
            return (seen * (signs < 0)).sum(axis) / (signs < 0).sum(axis)

    test: Any = permutation_test(  # pyright: ignore
        (np.ones(len(seen)),),
        tying_shift,
        permutation_type="samples",
        n_resamples=FLIPS,
        rng=crc32(seen.round(6).tobytes()),
    )
    shifts = np.sort(test.null_distribution[~np.isnan(test.null_distribution)])
    tail = int(risk / 2 * (len(shifts) + 1))  # flipping none is the one more
    return float(shifts[tail - 1]), float(shifts[-tail])


def _more_pairs(values: list[float], planned: int | None) -> int | None:
    """To the first look whose t interval would leave out zero, at the mean and spread so far."""
    looks = [n for n in range(len(values) + 1, MOST_FORESEEN) if _decidable(n, planned)]
    if len(values) > 1 and looks:
        from scipy.stats import t  # pyright: ignore

        size, spread = abs(fmean(values)), stdev(values)
        widths: Any = t.isf([_risk(n, planned) / 2 for n in looks], [n - 1 for n in looks])  # pyright: ignore
        looks = [n for n, wide in zip(looks, widths, strict=True) if wide * spread < size * sqrt(n)]
    return looks[0] - len(values) if looks else None
