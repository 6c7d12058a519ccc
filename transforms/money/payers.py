"""The rules that say whether a plan covered a turn, or it was billed by the token."""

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
CLOUDS = ("bedrock", "vertex")  # no plan covers these
CUSTOM = "customEndpoint"  # Claude Code's word for any base URL but Anthropic's


def with_billing(
    turns: pl.LazyFrame, periods: pl.DataFrame, readings: pl.LazyFrame, yours: pl.Expr
) -> pl.LazyFrame:
    """The plans speak only for the turns that are `yours`."""
    period = pl.col("plan_period")
    bases, reason = pl.Series(list(REASONS.values())), pl.col("basis_reason").to_physical()
    why = _without_plan()
    if not periods.is_empty():
        why = pl.when(period.is_null()).then(why).otherwise(_with_plan(periods, readings))
    factor = of_period(periods["rate_factor"], period).fill_null(1)
    metered = of_period(bases == "metered", reason)
    return (
        turns.with_columns(plan_period=pl.when(yours).then(period_in_force(periods)))
        .with_columns(basis_reason=why)
        .with_columns(
            plan=of_period(periods["plan"], period),
            basis=of_period(bases, reason),
            billed_usd=pl.when(metered)
            .then(pl.col("api_equivalent_usd") * factor)
            .when(~metered)
            .then(0.0),
        )
    )


def _without_plan() -> pl.Expr:
    keyed = (pl.col("credential") == "key") & _any_of("provider", BY_SIGN_IN)
    return _first_of({"api_key": keyed, "other_endpoint": _any_of("route", CLOUDS)})


def _with_plan(periods: pl.DataFrame, readings: pl.LazyFrame) -> pl.Expr:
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
    cases = {
        "by_use": ~of_period(periods["covers"], period),
        "api_key": by_sign_in & (credential == "key"),
        "other_endpoint": route.is_not_null() & ~own_route,
        "assumed": _any_of("harness", ("opencode", "pi")) & _any_of("provider", BY_SIGN_IN),
        "covered": pl.lit(True),
    }
    return _first_of(cases)


def _first_of(cases: dict[str, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(holds).then(pl.lit(name, REASON)) for name, holds in cases.items())


def _any_of(column: str, names: tuple[str, ...]) -> pl.Expr:
    return pl.any_horizontal(pl.col(column) == name for name in names)


def _sessions_on_plan(readings: pl.LazyFrame) -> pl.Series:
    """Only the plan's own servers send Codex its windows, whatever stands between."""
    windows = readings.filter(pl.col("harness") == "codex", pl.col("kind") == "window")
    return windows.select(pl.col("session_id").unique()).collect().to_series()
