"""Rows that several lakes hold: each lake claims its ids, and every claim but the best loses.

Claims are NumPy records, 20 bytes each, since Dask knows their size and can spill them to disk.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...transforms.identity import PROXIED

Claims = NDArray[Any]
CLAIM = np.dtype([("id", "u8"), ("rank", "u8"), ("lake", "u4")])
# The copy that wins, as in one lake: a transcript's, the larger output, the earlier session's. Then
# the longer session's, so that a transcript that was copied and continued stays in one piece.
# Each figure has so many bits of the rank.
TURN_RANK = (
    (~PROXIED, 1),
    (pl.col("output_tokens"), 20),
    (2**26 - pl.col("opened_at").dt.epoch("s") // 60, 26),
    (pl.len().over("session_id"), 17),
)


def claims_of(rows: pl.LazyFrame, key: str, lake: int, buckets: int) -> pl.DataFrame:
    """A second hash picks the bucket, so two ids are taken for one only if both hashes agree."""
    rank = pl.lit(0, pl.UInt64)
    for figure, bits in TURN_RANK if key == "turn_id" else ():
        held = figure.cast(pl.Int64).fill_null(0).clip(0, 2**bits - 1).cast(pl.UInt64)
        rank = rank * pl.lit(2**bits, pl.UInt64) + held
    return rows.select(
        id=pl.col(key).hash(),
        rank=rank,
        lake=pl.lit(lake, pl.UInt32),
        to=pl.col(key).hash(1) % buckets,
    ).collect()


def dealt(claims: Sequence[pl.DataFrame], hands: int) -> list[Claims]:
    """One array for each value of `to`."""
    arrays = [np.empty(0, CLAIM) for _ in range(hands)]
    if not claims:
        return arrays
    for (to,), rows in pl.concat(claims).partition_by("to", as_dict=True).items():
        arrays[to] = np.empty(len(rows), CLAIM)
        for name in CLAIM.names or ():
            arrays[to][name] = rows[name].to_numpy()
    return arrays


def losers(group_of: Sequence[int], *bucket: Claims) -> list[Claims]:
    """A bucket's claims that another lake's beats, dealt to the groups that their lakes are in."""
    claims, lake = np.concatenate(bucket), pl.col("lake")
    ids = np.sort(claims["id"])  # far faster than a hash table, and most ids have no copy
    copied = pl.Series(ids[1:][ids[1:] == ids[:-1]])
    lost = (
        pl.DataFrame({name: np.ascontiguousarray(claims[name]) for name in CLAIM.names or ()})
        .filter(pl.col("id").is_in(copied.implode()))
        .sort("rank", "lake", descending=[True, False])
        .filter(lake != lake.first().over("id"))
        .with_columns(to=pl.lit(pl.Series(group_of)).gather(lake))
    )
    return dealt([lost], group_of[-1] + 1)


def not_among(lost: pl.Series, key: str) -> pl.Expr:
    """Whether a row is counted in this lake."""
    return ~pl.col(key).hash().is_in(lost.implode()) if len(lost) else pl.lit(True)
