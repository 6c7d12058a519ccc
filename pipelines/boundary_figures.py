"""Write the figures that the boundary hook cannot work out, as it never opens the lake."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ..guards.boundaries import figures
from ..settings.config import load_config
from ..settings.files import write_file
from ..settings.sections.boundaries import counted_key
from .lake.others import only_elsewhere

if TYPE_CHECKING:
    from .runner import Run


def write_figures(run: "Run") -> None:
    config = load_config()
    if config.needs_figures:
        found = {"made_at": run["now"].timestamp(), "budgets": _used(run), "plans": _plans(run)}
        write_file(Path(figures.path()), json.dumps(found).encode())


def _used(run: "Run") -> dict[str, Any]:
    budgets = {budget.name: budget for budget in run["budgets"]}
    return {
        counted_key(budgets[row["name"]], row["window"]): {
            "used": row["used"],
            "resets_at": row["resets_at"].timestamp(),
            "places": row["tag"] and _places(run, row),
        }
        for row in run["budget_windows"].collect().to_dicts()
    }


def _places(run: "Run", window: dict[str, Any]) -> list[tuple[Any, ...]]:
    """The agents and directories that have drawn on a tag's budget in its period."""
    tag, _, value = window["tag"].partition("=")
    turns = run["tagged_turns"].filter(pl.col(tag) == value, pl.col("time") >= window["opened_at"])
    return turns.select("harness", "directory").unique().collect().rows()


def _plans(run: "Run") -> dict[str, Any]:
    """Each provider's windows, of the account and series that were read last.

    An account that only other machines use is not the one that this machine's agents draw on.
    """
    seat = pl.struct("account", "series")
    in_use = seat == seat.sort_by("read_at").last().over("provider")
    windows = (
        run["window_pace"]
        .filter(~only_elsewhere("readings", "account", run.window))
        .filter(in_use)
        .select(
            "provider",
            minutes="window_minutes",
            used="used_percent",
            resets_at=pl.col("resets_at").dt.epoch("s"),
        )
    )
    return windows.collect().rows_by_key("provider", named=True)
