"""What routing would have saved, and what it did. A model's prompt cache is no use to another."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from ...settings.rates import RateCard
from ...settings.sections.command_fmt import FMT
from ...settings.sections.routing import PROPOSAL, ROUTE, SERVED, RoutingRule, same_model
from ..measures import CONTEXT, first_case, known_sum, tally
from ..money import pricing

THREAD = ("session_id", "subagent_id")
USD, READ, WRITE = (
    pl.col(name) for name in ("api_equivalent_usd", "cache_read_tokens", "cache_write_tokens")
)
LONG_WRITE = pl.col("cache_write_1h_tokens")
MOVE = pl.Struct({"rule": pl.Int64, "to_model": pl.String})
EVIDENCE = ("provider", "source", "rule", "why", "workflow_id", "agent_id")


def rerouted_turns(
    priced_turns: pl.LazyFrame, routing_rules: Sequence[RoutingRule], rate_card: RateCard
) -> pl.LazyFrame:
    """One row per turn that a rule would have moved, at the target's rates on the turn's date."""
    move = pl.struct("provider", "model").map_batches(partial(_moves, routing_rules), MOVE)
    turns = priced_turns.with_columns(move=move).unnest("move").drop_nulls("rule")
    warm = _at(turns.sort("time", "turn_id"), pl.col("to_model"), "warm_usd", rate_card)
    first = pl.struct(*THREAD, "model").is_first_distinct()
    return _at(warm, pl.col("to_model"), "routed_usd", rate_card, _cold(first)).select(
        *("turn_id", "rule", "api_equivalent_usd", "routed_usd"),
        lost_cache_usd=pl.col("routed_usd") - pl.col("warm_usd"),
        saving_usd=USD - pl.col("routed_usd"),
    )


def rule_savings(rerouted_turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per rule that matched a turn. Its dollars are of turns priced on both models."""
    known = pl.col("saving_usd").is_not_null()
    money = ("api_equivalent_usd", "routed_usd", "lost_cache_usd", "saving_usd")
    return (
        rerouted_turns.with_columns(pl.when(known).then(pl.col(name)) for name in money)
        .group_by("rule")
        .agg(*map(known_sum, money), turns=tally(), unpriced_turns=tally(~known))
        .sort("rule")
    )


def route_decisions(decisions: pl.LazyFrame, decision_answers: pl.LazyFrame) -> pl.LazyFrame:
    """One row per route or proposal, with where it stands and the response that came of it."""
    said = pl.col("answer")
    came = decision_answers.group_by("decision_id").agg(
        answer=said.filter(said.is_in(["approved", "denied"])).last(),
        response_id=pl.col("detail")
        .filter(said == SERVED)
        .last()
        .str.json_path_match("$.response_id"),
    )
    of_route = first_case(
        held=pl.col("why") == "boundary",
        recommended=pl.col("stage") != "act",
        refused=pl.col("advised_model").is_null(),
        applied=pl.lit(True),
    )
    status = pl.when(kind=PROPOSAL).then(said.fill_null("proposed")).otherwise(of_route)
    return (
        decisions.filter(pl.col("kind").is_in([ROUTE, PROPOSAL]))
        .with_columns(pl.col("evidence").str.json_path_match(f"$.{k}").alias(k) for k in EVIDENCE)
        .join(came, on="decision_id", how="left")
        .select(
            *("decision_id", "time", "provider", "source", "workflow_id", "agent_id"),
            "response_id",
            from_model="model",
            to_model="advised_model",
            status=status,
        )
    )


def compressions(settled_decisions: pl.LazyFrame) -> pl.LazyFrame:
    """One row per recorded `fmt` run. One whose output was recovered has saved nothing."""
    recovered = pl.col("outcome").eq_missing("retried")
    return settled_decisions.filter(kind=FMT).select(
        *("decision_id", "time"),
        source="kind",
        status=pl.when(recovered).then(pl.lit("recovered")).otherwise(pl.lit("applied")),
        tokens_saved=pl.when(recovered).then(0).otherwise("tokens"),
    )


def optimizations(
    route_decisions: pl.LazyFrame,
    compressions: pl.LazyFrame,
    priced_turns: pl.LazyFrame,
    rate_card: RateCard,
) -> pl.LazyFrame:
    """One row per route, proposal or compression, newest first, with what it saved or would."""
    routes = route_decisions.select(
        "decision_id", "response_id", "from_model", "to_model", "status"
    )
    applied = pl.col("status").eq_missing("applied")
    other = pl.when(applied).then("from_model").otherwise("to_model")
    # Unrouted, a turn would have read the cache of the turn before it, if that had stayed too.
    left_behind = pl.when(~applied, READ + WRITE > 0).then(CONTEXT).shift().over(THREAD)
    turns = (
        priced_turns.join(routes, on="response_id", how="left")
        .sort("time", "turn_id")
        .with_columns(cached=pl.when(applied).then(left_behind).fill_null(0))
        .drop_nulls("decision_id")
    )
    first = ~applied & pl.struct(*THREAD, "model").is_first_distinct()
    saving = pl.when(applied).then(pl.col("other_usd") - USD).otherwise(USD - pl.col("other_usd"))
    saved = _at(turns, other, "other_usd", rate_card, _cold(first), _warm(pl.col("cached"))).select(
        "decision_id", answered_by="model", saving_usd=saving
    )
    routed = route_decisions.join(saved.unique("decision_id"), on="decision_id", how="left")
    return (
        pl.concat([routed, compressions], how="diagonal")
        .drop("response_id")
        .sort("time", "decision_id", descending=True)
    )


def _at(
    turns: pl.LazyFrame, model: pl.Expr, name: str, card: RateCard, *changes: list[pl.Expr]
) -> pl.LazyFrame:
    """The turns with one more column: their value on another model, after changes to the tokens."""
    moved = turns.with_columns(kept=pl.struct(pl.all()), model=model)
    for change in changes:
        moved = moved.with_columns(change)
    return pricing.priced_turns(moved, card).select(pl.col("kept").struct.unnest(), USD.alias(name))


def _cold(first: pl.Expr) -> list[pl.Expr]:
    """What a first turn read from the cache is written again, for as long as its own writes."""
    lost = pl.when(first).then(READ).otherwise(0)
    return [READ - lost, WRITE + lost, LONG_WRITE + lost * (LONG_WRITE > 0)]


def _warm(cached: pl.Expr) -> list[pl.Expr]:
    """Up to so many tokens are read from the cache, in place of writes first and then of input."""
    gained = (pl.min_horizontal(cached, CONTEXT) - READ).clip(lower_bound=0)
    unwritten = pl.min_horizontal(WRITE, gained)
    return [
        READ + gained,
        WRITE - unwritten,
        pl.min_horizontal(LONG_WRITE, WRITE - unwritten),
        pl.col("input_tokens") - (gained - unwritten),
    ]


def _moves(rules: Sequence[RoutingRule], turns: pl.Series) -> pl.Series:
    """The first rule that matches is looked up once for each spelling of a model."""
    asked = turns.struct.unnest()
    found: list[tuple[str, str, int, str]] = []
    for provider, model in asked.unique().drop_nulls().iter_rows():
        at = next((i for i, rule in enumerate(rules) if rule.matches(provider, model)), None)
        if at is not None and not same_model(model, rules[at].to_model):
            found.append((provider, model, at, rules[at].to_model))
    moves = pl.DataFrame(found, {**asked.schema, **MOVE.to_schema()}, orient="row")
    joined = asked.join(moves, on=asked.columns, how="left", maintain_order="left")
    return joined.drop(asked.columns).to_struct()
