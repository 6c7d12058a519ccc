"""Expressions that several stages share."""

import polars as pl

TIMESTAMP = pl.Datetime("ms", "UTC")
TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
TOKENS = pl.sum_horizontal(TOKEN_COLUMNS)
CONTEXT = pl.col("input_tokens") + pl.col("cache_read_tokens") + pl.col("cache_write_tokens")
FINDINGS = pl.Schema(dict.fromkeys(("id", "kind", "level", "figures"), pl.String))
NO_FINDINGS = pl.LazyFrame(schema=FINDINGS)


def known_sum(column: str) -> pl.Expr:
    """A sum that is null, not zero, when nothing in it is known."""
    return pl.when(pl.col(column).count() > 0).then(pl.col(column).sum()).alias(column)


def sole(column: str) -> pl.Expr:
    """The one value that a group's rows share, or null if they have several."""
    return pl.when(pl.col(column).n_unique() == 1).then(pl.col(column).first())


def percent(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    return pl.when(whole > 0).then((100.0 * part / whole).round(1, "half_away_from_zero"))


def tally(holds: pl.Expr | None = None) -> pl.Expr:
    """How many rows there are, or how many of them something holds for."""
    return (pl.len() if holds is None else holds.sum()).cast(pl.Int64)


def first_case(**cases: pl.Expr) -> pl.Expr:
    """The name of the first that holds, or null."""
    return pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in cases.items())


UNPRICED = pl.col("api_equivalent_usd").null_count().cast(pl.Int64)
USAGE = (
    tally().alias("turns"),
    *(pl.col(column).sum() for column in TOKEN_COLUMNS),
    known_sum("api_equivalent_usd"),
    UNPRICED.alias("unpriced_turns"),
)


def finding(
    kind: str, level: pl.Expr, key: pl.Expr | None = None, **figures: pl.Expr
) -> list[pl.Expr]:
    """The columns of a finding. Its words are put to these figures when it is shown."""
    return [
        (pl.lit(kind) if key is None else pl.concat_str(pl.lit(f"{kind}-"), key)).alias("id"),
        pl.lit(kind).alias("kind"),
        level.alias("level"),
        pl.struct(each.alias(name) for name, each in figures.items())
        .struct.json_encode()
        .alias("figures"),
    ]
