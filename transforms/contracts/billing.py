"""Turns with who pays for them, and what they were for."""

import pandera.polars as pa
import polars as pl

from .base import holds
from .pricing import PricedTurns


class BilledTurns(PricedTurns):
    plan: str = pa.Field(nullable=True)
    basis: str = pa.Field(isin=["plan", "metered"], nullable=True)
    billed_usd: float = pa.Field(ge=0, nullable=True)

    @pa.dataframe_check
    @classmethod
    def a_plan_bills_nothing_by_the_turn(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, (pl.col("basis") != "plan") | pl.col("billed_usd").eq_missing(0))

    @pa.dataframe_check
    @classmethod
    def a_basis_has_a_reason(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("basis_reason").is_null() == pl.col("basis").is_null())

    @pa.dataframe_check
    @classmethod
    def a_plan_gives_a_basis_and_only_a_plan_covers(cls, data: pa.PolarsData) -> pl.LazyFrame:
        basis, planned = pl.col("basis"), pl.col("plan").is_not_null()
        sound = pl.when(planned).then(basis.is_not_null()).otherwise(basis.ne_missing("plan"))
        return holds(data, sound)

    @pa.dataframe_check
    @classmethod
    def no_basis_means_no_known_bill(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("basis").is_not_null() | pl.col("billed_usd").is_null())


class TaggedTurns(BilledTurns):
    repo: str = pa.Field(nullable=True)
    project: str = pa.Field(nullable=True)
    client: str = pa.Field(nullable=True)
    cost_center: str = pa.Field(nullable=True)

    @pa.dataframe_check
    @classmethod
    def every_repository_has_a_name(cls, data: pa.PolarsData) -> pl.LazyFrame:
        return holds(data, pl.col("repository").is_null() | pl.col("repo").is_not_null())
