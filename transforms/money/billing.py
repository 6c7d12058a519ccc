"""Who pays for each turn."""

import polars as pl

from ..plans.periods import of_period, period_in_force

# Each reason, and the basis that it gives.
REASONS = {
    "covered": "plan",
    "assumed": "plan",  # the agent does not record how it signed in
    "by_use": "metered",  # the plan itself bills by the token
    "api_key": "metered",
    "other_endpoint": "metered",
}
REASON = pl.Enum(list(REASONS))
# These sell a plan by sign-in and tokens by key. The others' plans come with a key of their own.
BY_SIGN_IN = ("anthropic", "openai", "gemini")
CUSTOM = "customEndpoint"  # Claude Code's word for any base URL but Anthropic's


def billed_turns(
    priced_turns: pl.LazyFrame, plan_periods: pl.LazyFrame, readings: pl.LazyFrame
) -> pl.LazyFrame:
    """One row per turn, with its plan, its basis (plan or metered) and why, and its billed cost.

    All are null while no plan is known. `plan_period` numbers the row of `plan_periods`.
    """
    periods, period = plan_periods.collect(), pl.col("plan_period")
    bases, reason = pl.Series(list(REASONS.values())), pl.col("basis_reason").to_physical()
    if periods.is_empty():
        return priced_turns.with_columns(
            plan_period=pl.lit(None, pl.UInt32),
            basis_reason=pl.lit(None, REASON),
            **dict.fromkeys(("plan", "basis"), pl.lit(None, pl.String)),
            billed_usd=pl.lit(None, pl.Float64),
        )
    metered = of_period(bases == "metered", reason)
    return (
        priced_turns.with_columns(plan_period=period_in_force(periods))
        .with_columns(basis_reason=_reason(periods, readings))
        .with_columns(
            plan=of_period(periods["plan"], period),
            basis=of_period(bases, reason),
            billed_usd=pl.when(metered)
            .then(pl.col("api_equivalent_usd") * of_period(periods["rate_factor"], period))
            .when(~metered)
            .then(0.0),
        )
    )


def _reason(periods: pl.DataFrame, readings: pl.LazyFrame) -> pl.Expr:
    period, route, credential = pl.col("plan_period"), pl.col("route"), pl.col("credential")
    by_sign_in = of_period(periods["provider"].is_in(BY_SIGN_IN), period)
    own_route = (route == CUSTOM) & (~by_sign_in | credential.eq_missing("login"))
    for provider in periods["provider"].unique():
        if provider not in BY_SIGN_IN:
            own_route |= (pl.col("provider") == provider) & route.str.contains(
                provider, literal=True
            )
        elif provider == "openai":
            own_route |= pl.col("session_id").is_in(_sessions_on_plan(readings).implode())
    silent = (pl.col("harness") == "opencode") | (pl.col("harness") == "pi")
    unnamed = pl.any_horizontal(pl.col("provider") == name for name in BY_SIGN_IN)
    cases = {
        "by_use": ~of_period(periods["covers"], period),
        "api_key": by_sign_in & (credential == "key"),
        "other_endpoint": route.is_not_null() & ~own_route,
        "assumed": silent & unnamed,
        "covered": pl.lit(True),
    }
    found = (pl.when(holds).then(pl.lit(name, REASON)) for name, holds in cases.items())
    return pl.when(period.is_not_null()).then(pl.coalesce(found))


def _sessions_on_plan(readings: pl.LazyFrame) -> pl.Series:
    """Only the plan's own servers send Codex its windows, whatever stands between."""
    windows = readings.filter(pl.col("harness") == "codex", pl.col("kind") == "window")
    return windows.select(pl.col("session_id").unique()).collect().to_series()
