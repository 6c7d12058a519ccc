"""What is worth a person's attention, as figures. Most findings are no row or one."""

from collections.abc import Sequence

import polars as pl

from ..settings.thresholds.findings import (
    FEWEST_LOOKUPS,
    HEAVY_INSTRUCTIONS_PERCENT,
    MANY_REREADS,
    MOST_LOOKUPS_PERCENT,
)
from ..settings.thresholds.grades import DX, FIX_FIRST
from .measures import NO_FINDINGS, finding

LEVELS = pl.Enum(["warn", "notice", "info"])
LOST_SOURCES = ("unreadable", "unknown")


def reread_findings(rereads: pl.LazyFrame, installed_hooks: frozenset[str]) -> pl.LazyFrame:
    """One row if any unchanged file was read again."""
    installed = "read-guard" in installed_hooks
    urgent = pl.when(pl.len() >= MANY_REREADS).then(pl.lit("warn")).otherwise(pl.lit("notice"))
    columns = finding(
        "rereads",
        pl.lit("info") if installed else urgent,
        rereads=pl.len(),
        files=pl.col("path").n_unique(),
        sessions=pl.col("session_id").n_unique(),
        tokens=pl.col("tokens").sum(),
        installed=pl.lit(installed),
    )
    return _if_any(rereads, columns)


def instruction_findings(instruction_load: pl.LazyFrame) -> pl.LazyFrame:
    """One row if any turn carried an instruction file."""
    share = pl.col("share_percent").sum()
    columns = finding(
        "instruction-files",
        _notice_from(share, HEAVY_INSTRUCTIONS_PERCENT),
        files=pl.len(),
        tokens=pl.col("carried_tokens").sum(),
        share_percent=share.round(2),
        largest_tokens=pl.col("tokens").max(),
    )
    return _if_any(instruction_load, columns)


def lookup_findings(
    instructions: pl.LazyFrame,
    episodes: pl.LazyFrame,
    flagship_models: pl.LazyFrame,
    installed_hooks: frozenset[str],
) -> pl.LazyFrame:
    """One row if there were enough lookups to judge, and a flagship answered any."""
    asked = instructions.filter(pl.col("kind") == "lookup")  # an episode's kind may be inherited
    lookups = episodes.drop_nulls("model").join(asked, on="instruction_id", how="semi")
    on_flagship = (
        lookups.with_columns(lookups=pl.len())
        .filter(pl.col("lookups") >= FEWEST_LOOKUPS)
        .join(flagship_models, on="model", how="semi")
    )
    share = 100 * pl.len() / pl.col("lookups").max()
    columns = finding(
        "flagship-lookups",
        _notice_from(share, MOST_LOOKUPS_PERCENT),
        lookups=pl.col("lookups").max(),
        on_flagship=pl.len(),
        share_percent=share.round(1),
        model=pl.col("model").mode().min(),
        installed=pl.lit("route-guard" in installed_hooks),
    )
    return _if_any(on_flagship, columns)


def checkup_findings(
    reread_findings: pl.LazyFrame, instruction_findings: pl.LazyFrame, lookup_findings: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per finding that needs no history, most urgent first."""
    return _ranked(reread_findings, instruction_findings, lookup_findings)


def dx_findings(dx_metrics: pl.LazyFrame) -> pl.LazyFrame:
    """One row if a metric is graded C or F: the one to fix first."""
    weak: dict[str, pl.Expr] = {}
    for name in FIX_FIRST:
        figure, worst_b = pl.col(DX[name].figure), DX[name].bounds[1]
        weak[name] = figure < worst_b if DX[name].higher_is_better else figure > worst_b
    first = dx_metrics.select(
        metric=pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in weak.items()),
        value=pl.coalesce(pl.when(holds).then(DX[name].figure) for name, holds in weak.items()),
    )
    columns = finding("dx", pl.lit("notice"), metric=pl.col("metric"), value=pl.col("value"))
    return first.drop_nulls().select(columns)


def session_findings(reread_findings: pl.LazyFrame, dx_findings: pl.LazyFrame) -> pl.LazyFrame:
    """One row per finding that takes a read of every tool call, and so is kept by `refresh`."""
    return pl.concat([reread_findings, dx_findings])


def source_findings(faults: Sequence[tuple[str, str, int, str]]) -> pl.LazyFrame:
    """One row if any transcript could not be read, or is in no known format."""
    lost = [(kind, times) for kind, _, times, _ in faults if kind in LOST_SOURCES]
    if not lost:
        return NO_FINDINGS
    counts = {name: pl.col("times").filter(pl.col("kind") == name).sum() for name in LOST_SOURCES}
    return pl.LazyFrame(lost, ["kind", "times"], orient="row").select(
        finding("unreadable-source", pl.lit("warn"), None, **counts)
    )


def stale_findings(vendor_faults: Sequence[dict[str, str | int | None]]) -> pl.LazyFrame:
    """One row per polled source that is refused, or whose readings are no longer renewed."""
    if not vendor_faults:
        return NO_FINDINGS
    texts = dict.fromkeys(("source", "name", "label", "state", "detail"), pl.String)
    schema = texts | {"age_seconds": pl.Int64}
    faults = pl.LazyFrame(vendor_faults, schema=schema)
    figures = {name: pl.col(name) for name in schema}
    return faults.unique("source", keep="first", maintain_order=True).select(
        finding("stale-readings", pl.lit("warn"), pl.col("source"), **figures)
    )


def findings(
    window_findings: pl.LazyFrame,
    stale_findings: pl.LazyFrame,
    budget_findings: pl.LazyFrame,
    source_findings: pl.LazyFrame,
    open_anomalies: pl.LazyFrame,
    session_findings: pl.LazyFrame,
    plan_findings: pl.LazyFrame,
    known_advice: pl.LazyFrame,
    known_coaching: pl.LazyFrame,
    known_waste: pl.LazyFrame,
) -> pl.LazyFrame:
    """One row per finding, most urgent first, and within a level in the order of the parameters."""
    kind = pl.col("kind")
    counted_by_guard = (kind == "rereads-let-through").any()
    ranked = _ranked(
        window_findings,
        stale_findings,
        budget_findings,
        source_findings,
        open_anomalies,
        session_findings,
        plan_findings,
        known_advice,
        known_coaching,
        known_waste,
    )
    return ranked.filter(~((kind == "rereads") & counted_by_guard))


def _ranked(*contributors: pl.LazyFrame) -> pl.LazyFrame:
    return pl.concat(contributors).sort(pl.col("level").cast(LEVELS), maintain_order=True)


def _notice_from(figure: pl.Expr, line: float) -> pl.Expr:
    return pl.when(figure >= line).then(pl.lit("notice")).otherwise(pl.lit("info"))


def _if_any(evidence: pl.LazyFrame, columns: list[pl.Expr]) -> pl.LazyFrame:
    return evidence.select(*columns, any=pl.len() > 0).filter("any").drop("any")
