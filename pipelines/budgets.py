"""What a refresh does for budgets: fit their forecasts, and record each alert once."""

import json
from collections.abc import Iterator, Sequence
from datetime import timedelta
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import polars as pl

from ..settings import spool
from ..settings.clock import Window
from ..settings.sections.budgets import Budget
from ..transforms.measures import TIMESTAMP
from .results import current_fit, stored, stored_or

if TYPE_CHECKING:
    from .runner import Run

TRENDS, ALERTS = "budget_trends", "budget_alerts"
RECORDED = pl.Schema({"id": pl.String(), "resets_at": TIMESTAMP})
LONGEST_PERIOD = timedelta(days=32)
TICK = timedelta(milliseconds=1)


def budget_trends(budgets: Sequence[Budget], fitted_budget_trends: pl.LazyFrame) -> pl.LazyFrame:
    """The stored fits, for a report that has no time to make them."""
    if not any(budget.has_forecast for budget in budgets):
        return fitted_budget_trends
    return stored_or(TRENDS, fitted_budget_trends)


def current_trends(run: "Run") -> pl.DataFrame:
    return current_fit(run, "budget_history", "fitted_budget_trends", TRENDS)


def fit_trends(run: "Run") -> pl.DataFrame | None:
    return current_trends(run) if any(budget.has_forecast for budget in run["budgets"]) else None


def record_alerts(run: "Run") -> pl.DataFrame | None:
    """Returns the alerts recorded so far, for the next refresh to pass over.

    Should that list be lost, an alert comes with the id it had before, and the lake keeps one.
    """
    if not run["budgets"]:
        return None
    last = stored(ALERTS)
    recorded = dict(last.frame.iter_rows()) if last else {}
    rows = run["budget_outlook"].collect().to_dicts()
    # A period may have filled and ended since the last refresh.
    for end in sorted({row["opened_at"] for row in rows if last and row["opened_at"] > last.time}):
        ended = run.varied(Window(end - LONGEST_PERIOD, end), now=end - TICK)["budget_windows"]
        rows += ended.filter(pl.col("resets_at") == end).collect().to_dicts()
    for row in rows:
        for kind, detail in _alerts(row):
            alert = [kind, detail.get("threshold"), row["name"], row["window"], row["opened_at"]]
            event_id = blake2b(json.dumps(alert, default=str).encode(), digest_size=14).hexdigest()
            if event_id not in recorded:
                _record(event_id, kind, row, detail)
                recorded[event_id] = row["resets_at"]
    kept = pl.DataFrame(list(recorded.items()), RECORDED, orient="row")
    return kept.filter(pl.col("resets_at") > run["now"])


def _alerts(row: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    if row["state"] == "exceeded":
        yield "budget.exceeded", {}
    if row["state"] in ("warning", "critical"):
        yield "budget.threshold_reached", {"threshold": row["state"]}
    if row.get("reaches_limit_on"):
        yield "budget.forecast_breach", {"projected": row["projected"]}


def _record(event_id: str, kind: str, row: dict[str, Any], detail: dict[str, Any]) -> None:
    figures = {name: row[name] for name in ("window", "basis", "limit", "used")}
    figures |= {"opened_at": row["opened_at"].isoformat(), **detail}
    spool.append("events", id=event_id, kind=kind, target=row["name"], detail=json.dumps(figures))
