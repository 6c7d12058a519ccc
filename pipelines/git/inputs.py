"""What the commit stages ask for. Git's side loads only when a report wants commits."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import polars as pl

from ...settings.clock import Window
from ...settings.thresholds.commits import NEXT_COMMIT

if TYPE_CHECKING:
    from ..runner import Run
    from .history import History

Tables = Mapping[str, pl.LazyFrame]
STEP_COLUMNS = (
    *("step_id", "turn_id", "time", "session_id", "subagent_id", "kind", "path"),
    *("directory", "repository", "branch", "commits", "commit_hash", "outcome"),
)
# In order, and each used by several of those after it.
SHARED = ("agent_commits", "own_commits", "commit_moments", "commit_evidence", "turn_places")


def _near(rows: pl.LazyFrame, window: Window) -> pl.LazyFrame:
    """Evidence for a turn may lie just outside the window that holds the turn."""
    time = pl.col("time")
    return rows.filter(time + NEXT_COMMIT >= window.since, time - NEXT_COMMIT <= window.until)


def _nearby_steps(uncut: Tables, window: Window) -> pl.LazyFrame:
    telling = (pl.col("kind") == "edit") | pl.col("commits")
    here = ~_only_elsewhere("steps", "step_id", window)
    return _near(uncut["steps"], window).filter(telling, here).select(STEP_COLUMNS).collect().lazy()


def _only_elsewhere(table: str, column: str, window: Window) -> pl.Expr:
    from ..lake.others import only_elsewhere

    return only_elsewhere(table, column, window)


def _git_history(
    turns: pl.LazyFrame, nearby_steps: pl.LazyFrame, window: Window, elsewhere: pl.Expr
) -> "History":
    from .history import git_history

    return git_history(turns.filter(~elsewhere), nearby_steps, window)


def place_turns(run: "Run") -> None:
    """Work `turn_commits` out once and store it. Call this before using the commit stages."""
    from .stored import keep_placements

    run.keep(*SHARED, "turn_commits")
    keep_placements(run)


GIT_INPUTS: dict[str, Callable[..., Any]] = {
    "nearby_steps": _nearby_steps,
    "nearby_instructions": lambda uncut, window: _near(uncut["instructions"], window),
    "elsewhere": lambda window: _only_elsewhere("turns", "turn_id", window),
    "git_history": _git_history,
    "commits": lambda git_history: git_history.commits,
    "placements": lambda git_history: git_history.placements,
    "folders": lambda git_history: git_history.folders,
}
