"""What each lake of a fleet works out for a report, by the caller's settings."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from ...settings.clock import Window
from ...settings.sign_ins import signed_in_account
from ...transforms.money.payers import with_billing
from ..evidence import NO_SAVINGS
from ..frames import schema
from ..lake.layout import configured_lake
from ..readers.registry import configured_agents
from ..runner import Run
from ..waste import sessions_window
from .copies import not_among
from .graph import Frames, Job

SETTINGS = (
    "now",
    "rate_card",
    "allocation_rules",
    "context_limits",
    "plan_bindings",
    "plan_periods",
)
WASTE = ("waste_totals", "waste_by_class", "waste_limits", "realized_savings")


def job_for(
    work: Callable[..., Frames], tables: Sequence[str], window: Window, period: Window, **given: Any
) -> Job:
    here = Run({"readings": pl.LazyFrame(schema=schema("readings"))}, window)
    given |= {name: here[name] for name in SETTINGS} | {"period": period}
    return Job(tables, window, period, given, partial(work, yours=_yours()))


def spend_sums(
    run: Run, lost: pl.Series, *, yours: pl.Expr, workflows: bool, scopes: Mapping[str, str]
) -> Frames:
    turns = run["workflow_turns" if workflows else "turns"]
    run = _billed(run.varied(turns=turns.filter(not_among(lost, "turn_id"), **scopes)), yours)
    return _collected(run, "spend_by_key", "plan_usage")


def charge_sums(run: Run, lost: pl.Series, *, yours: pl.Expr) -> Frames:
    run = run.varied(turns=run["turns"].filter(not_among(lost, "turn_id")))
    return _collected(_billed(run, yours), "usage_charges")


def waste_sums(wide: Run, lost: pl.Series, *, yours: pl.Expr) -> Frames:
    """A turn that another lake counts is still evidence here, for the turns around it."""
    run = _billed(wide.varied(sessions_window(wide, wide["period"])), yours)
    sessions = run["turns"].select(pl.col("session_id").unique())
    run = run.varied(
        judged_turns=run["judged_turns"].filter(not_among(lost, "turn_id")),
        settled_decisions=run["settled_decisions"].filter(not_among(lost, "decision_id")),
        # Only its repositories can say that a session led to no commit, and they are not here.
        session_verdicts=sessions.with_columns(verdict=pl.lit("unjudged")),
        holdout_savings=NO_SAVINGS,
    )
    run.keep_only("episode_turns", "turn_id", "instruction_id")
    run.keep("agent_turns", "judged_turns", "wasted_turns")
    frames = _collected(run, *WASTE)
    judged = pl.col("class") != "abandoned_sessions"  # also in a lake with no session
    frames["waste_by_class"] = frames["waste_by_class"].with_columns(
        pl.col("measured") & judged, pl.when(judged).then("usd")
    )
    return frames


def _yours() -> pl.Expr:
    """The turns that the caller's plans speak for: this machine's, and those of its sign-ins."""
    manifest = configured_lake().manifest()
    places = ((agent.harness, str(root)) for agent in configured_agents() for root in agent.roots())
    accounts = {account for place in places if (account := signed_in_account(*place))}
    machines = [manifest.machine] if manifest else []
    return pl.col("machine").is_in(machines) | pl.col("account").is_in(sorted(accounts))


def _billed(run: Run, yours: pl.Expr) -> Run:
    terms = run["plan_periods"].collect(), run["readings"]
    return run.varied(billed_turns=with_billing(run["priced_turns"], *terms, yours))


def _collected(run: Run, *names: str) -> Frames:
    return dict(zip(names, pl.collect_all(run[name] for name in names), strict=True))
