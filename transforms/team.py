"""What a team server is told: this machine's sums by UTC day, repository and kind of work."""

import polars as pl

from ..settings.team_wire import REPO
from .identity import not_from
from .measures import TOKENS

KEYS = ("day", "repo", "kind")
OUTCOMES = ("first_try", "interrupted", "escalated", "rejected")
MOST_REPOS = 300  # named in one day, which must fit in one upload
AMOUNTS = ("active_seconds", "cost_usd", "api_equivalent_usd")
DIGITS = 9  # amounts are added as whole numbers, so the order of the rows cannot change a digit


def team_shares(
    billed_turns: pl.LazyFrame,
    instructions: pl.LazyFrame,
    episodes: pl.LazyFrame,
    chosen_episodes: pl.LazyFrame,
    episode_turns: pl.LazyFrame,
    other_machines: list[str],
    repo_names: str,
) -> pl.LazyFrame:
    """One row per turn and per instruction of this machine, with its bucket and what it adds."""
    own = not_from(other_machines)
    kinds = episode_turns.select("turn_id", "instruction_id").join(
        episodes.select("instruction_id", "kind"), on="instruction_id"
    )
    turns = (
        billed_turns.filter(own)
        .join(kinds, on="turn_id", how="left")
        .select(
            *_bucket(repo_names),
            "api_equivalent_usd",
            turns=pl.lit(1),
            tokens=TOKENS,
            cost_usd="billed_usd",
            unpriced_turns=pl.col("api_equivalent_usd").is_null(),
        )
    )
    places = instructions.filter(own).select("instruction_id", "repository", "remote")
    asked = (
        chosen_episodes.sort("time", "instruction_id")
        .with_columns(sessions=pl.col("session_id").is_first_distinct())
        .join(places, on="instruction_id")
        .select(
            *_bucket(repo_names),
            *("sessions", "tool_calls", *OUTCOMES),
            instructions=pl.lit(1),
            active_seconds="seconds",
            reworked=pl.col("rework_edits") > 0,
        )
    )
    figures = pl.exclude("time", *KEYS, *AMOUNTS)
    return pl.concat([turns, asked], how="diagonal").with_columns(
        figures.cast(pl.Int64).fill_null(0)
    )


def team_buckets(team_shares: pl.LazyFrame) -> pl.LazyFrame:
    """One row per UTC day, repository and kind of work, with the time of its latest row."""
    day, repo = pl.col("day"), pl.col("repo")
    busiest_first = pl.struct(-pl.col("tokens").sum().over(day, repo), repo)
    named = busiest_first.rank("dense").over(day) <= MOST_REPOS
    units = (pl.col(AMOUNTS) * 10**DIGITS).round().cast(pl.Int128).sum()
    amounts = (units.cast(pl.Float64) / 10**DIGITS).round(DIGITS)
    return (
        team_shares.with_columns(repo=pl.when(named).then(repo).otherwise(pl.lit("hidden")))
        .group_by(KEYS)
        .agg(pl.exclude("time", *KEYS, *AMOUNTS).sum(), amounts, latest=pl.col("time").max())
        .sort(KEYS)
    )


def _bucket(repo_names: str) -> list[pl.Expr]:
    """A name that the upload cannot carry is hidden, so that its figures still count."""
    name = {
        "remote": pl.col("remote"),
        "directory": pl.col("repository").str.extract(r"([^/\\]+)$"),
        "hidden": pl.lit(None, pl.String),
    }[repo_names]
    repo = (
        pl.when(pl.col("repository").is_null())
        .then(pl.lit("none"))
        .when(name.str.contains(f"^{REPO}$"))
        .then(name)
        .otherwise(pl.lit("hidden"))
    )
    day = pl.col("time").dt.date()
    return [
        pl.col("time"),
        day.alias("day"),
        repo.alias("repo"),
        pl.col("kind").fill_null("unknown"),
    ]
