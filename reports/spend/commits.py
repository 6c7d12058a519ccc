"""What each commit cost, and the work that is on none."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.git.inputs import place_turns
from ...settings.clock import Window
from ..answer import Context
from ..plans.period import WhoseWindow, in_plan_window
from ..private import Private
from ..usage import Usage
from .by_key import one_session
from .options import SpendOptions

FIGURES = [field.name for field in fields(Usage)]
DETAILS = ["hash", "repo", "time", "subject", "change_class", "basis", "guessed_turns"]


@dataclass(frozen=True, slots=True)
class Commit(Usage):
    hash: str
    repo: Private[str]  # two of one name are told apart by their paths
    time: datetime
    subject: Private[str]
    change_class: str
    basis: str  # the strongest among its turns
    guessed_turns: int  # placed by time alone
    sessions: int
    first_turn_at: datetime
    reachable: bool  # False once no branch holds it, as after a squash merge


@dataclass(frozen=True, slots=True)
class Others(Usage):
    commits: int


@dataclass(frozen=True, slots=True)
class Placed(Usage):
    basis: str


@dataclass(frozen=True, slots=True)
class Unplaced(Usage):
    reason: str


@dataclass(frozen=True, slots=True)
class Summary:
    commits: int
    median_usd: float | None
    mean_usd: float | None
    placed_percent: float | None
    measured_by: str


@dataclass(frozen=True, slots=True)
class CommitSpend:
    window: Window
    timezone: str | None
    by: str
    top: int | None  # with a number above 0 the dearest commits, else all, newest first
    session: str | None
    plan_window: WhoseWindow | None
    summary: Summary
    commits: list[Commit]
    others: Others | None
    placed: list[Placed]
    unplaced: list[Unplaced]
    total: Usage
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: SpendOptions, context: Context) -> CommitSpend:
    zone, whose, session = options.zone(), None, None
    run = context.run.varied(top=options.top or 0, included_sources=options.sources())
    if since := options.plan_window():
        whose, run = in_plan_window(run, since)
    else:
        run = run.varied(options.period())
    if options.session is not None:
        session, run = one_session(run, options.session.strip(), options)
    place_turns(run)
    run.keep("priced_turns")
    run.keep_only(
        "tagged_turns", *("turn_id", "time", "session_id", "repository", "repo"), *FIGURES[1:-1]
    )
    run.keep("spend_by_commit", "usage_total")
    currency, rate_warnings = shown_rate()
    return CommitSpend(
        run.window,
        zone,
        "commit",
        options.top,
        session,
        whose,
        run.rows("commit_summary", Summary)[0],
        run.rows("commit_rows", Commit),
        next(iter(run.rows("commit_others", Others)), None),
        run.rows("spend_by_placement", Placed),
        run.rows("unplaced_spend", Unplaced),
        run.rows("usage_total", Usage)[0],
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def table(result: CommitSpend) -> tuple[Sequence[str], list[list[object]]]:
    """The remainder and each reason have their line, so that the columns add up to the total."""
    header = [*DETAILS, "reason", *FIGURES]
    rows = [*result.commits, *filter(None, [result.others]), *result.unplaced]
    labels: dict[type, str] = {Others: "(others)", Unplaced: "(unplaced)"}
    return header, [
        [getattr(row, "hash", labels.get(type(row))), *(getattr(row, c, None) for c in header[1:])]
        for row in rows
    ]
