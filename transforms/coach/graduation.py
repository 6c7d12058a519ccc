"""Where each capability stands against the bar for its next step. Nothing here takes the step."""

from collections.abc import Mapping

import polars as pl

from ...settings.thresholds.evidence import CAPABILITIES, FEWEST_CALLS, RIGHT_PERCENT
from ...settings.thresholds.waste import REREAD
from ..measures import finding, tally
from .answers import KIND, OUTCOME, SHOWN, STAGE

STEP = pl.Schema(dict.fromkeys(("kind", "power", "stage", "next_stage", "next_rung"), pl.String))
COUNTS = ("calls", "tested", "right", "tokens", "advised", "followed")


def graduation(
    settled_decisions: pl.LazyFrame, holdout_savings: pl.LazyFrame, coach_rungs: Mapping[str, str]
) -> pl.LazyFrame:
    """One row per capability: its stage, each criterion of the next, and whether all are met."""
    reread, settled = KIND == REREAD, OUTCOME.is_not_null()
    # A shadow tip was right if its session did not mend itself. Only a refusal tests a re-read: it
    # was right unless the agent asked again.
    right = pl.when(reread).then(OUTCOME.ne_missing("retried")).otherwise(OUTCOME == "ignored")
    called, advised = reread | (~SHOWN & settled), (STAGE == "advise") & settled
    tested = pl.when(reread).then(STAGE == "act").otherwise(called)
    evidence = settled_decisions.group_by("kind").agg(
        calls=tally(called),
        tested=tally(tested),
        right=tally(tested & right),
        tokens=pl.col("tokens").filter(right).sum(),
        advised=tally(advised),
        followed=tally(advised & (OUTCOME == "followed")),
    )
    saved, harm = pl.when("established").then("estimate"), pl.col("harm")
    calls = _criterion("calls", pl.col("calls"), pl.col("calls") >= FEWEST_CALLS)
    shadow = [calls, _share("precision", "right", "tested")]
    guard = [
        calls,
        _share("refusals", "right", "tested", untested=True),
        _criterion("tokens", pl.col("tokens"), pl.col("tokens") > 0),
    ]
    advice = [
        _criterion("outcomes", pl.col("advised"), pl.col("advised") >= FEWEST_CALLS),
        _share("acted_on", "followed", "advised"),
        _criterion("saving", saved, saved > 0),
        _criterion("harm", harm, ~harm),
    ]
    following, criteria = pl.col("next_stage"), pl.col("criteria")
    steps = pl.LazyFrame([_step(kind, coach_rungs) for kind in CAPABILITIES], STEP, orient="row")
    return (
        steps.join(evidence, on="kind", how="left", maintain_order="left")
        .join(holdout_savings, on="kind", how="left", maintain_order="left")
        .with_columns(pl.col(*COUNTS).fill_null(0))
        .select(
            *STEP,
            criteria=pl.when(reread)
            .then(pl.concat_list(guard))
            .when(following == "advise")
            .then(pl.concat_list(shadow))
            .otherwise(pl.concat_list(advice))
            .list.head(pl.when(following.is_null()).then(0).otherwise(len(advice))),
        )
        .with_columns(
            ready=following.is_not_null()
            & criteria.list.eval(pl.element().struct.field("met")).list.all()
        )
    )


def graduation_findings(graduation: pl.LazyFrame) -> pl.LazyFrame:
    """One row per capability that meets every criterion of its next step."""
    figures = {name: pl.col(name) for name in ("power", "next_stage", "next_rung", "criteria")}
    columns = finding("graduation", pl.lit("info"), KIND, capability=KIND, **figures)
    return graduation.filter("ready").select(columns)


def _step(kind: str, rungs: Mapping[str, str]) -> tuple[str | None, ...]:
    power, acts_as = CAPABILITIES[kind]
    if rungs[power] == "off":
        return kind, power, "shadow", "advise", "advise"
    if rungs[power] == "advise":
        return kind, power, "advise", acts_as and "act", acts_as
    return kind, power, "act", None, None


def _criterion(name: str, value: pl.Expr, met: pl.Expr) -> pl.Expr:
    return pl.struct(name=pl.lit(name), value=value.cast(pl.Float64), met=met.fill_null(False))


def _share(name: str, part: str, whole: str, *, untested: bool = False) -> pl.Expr:
    """`untested` says whether a share of nothing meets the bar."""
    share = pl.when(pl.col(whole) > 0).then(100 * pl.col(part) / pl.col(whole))
    return _criterion(name, share, (share >= RIGHT_PERCENT).fill_null(untested))
