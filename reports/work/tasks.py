"""The tasks that the user marked, and what was used while each was open."""

from dataclasses import dataclass
from datetime import datetime

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...settings.clock import Window
from ...settings.tasks import Task, read_tasks
from ..answer import Context
from ..private import Private
from ..usage import Usage
from ..words import count
from .scorecard_options import TaskOptions


@dataclass(frozen=True, slots=True)
class Metrics(Usage):
    sessions: int
    ttfuo_seconds: float | None  # from the task's start to the first turn with output
    usd_per_turn: float | None  # of the turns that have a price


IDLE = Metrics(0, 0, 0, 0, 0, None, 0, 0, None, None)


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    title: Private[str]
    started_at: datetime
    completed_at: datetime | None
    seconds: float  # so far, if it is open
    metrics: Metrics | None  # None unless asked for


@dataclass(frozen=True, slots=True)
class Tasks:
    window: Window
    tasks: list[Row]  # newest first
    older: int
    currency: ExchangeRate | None
    warnings: list[str]
    demo: bool


def build(options: TaskOptions, context: Context) -> Tasks:
    (known, damaged), window = read_tasks(), options.period()
    chosen = [task for task in known if task.open_since(window.since)]
    warnings = [f"Skipped {count(damaged, 'damaged line')} of tasks.jsonl."] if damaged else []
    used: dict[str, Metrics] = {}
    currency = None
    if options.metrics and chosen:
        for row in context.run.varied(marked_tasks=chosen)["task_usage"].collect().to_dicts():
            task_id = row.pop("task_id")
            used[task_id] = Metrics(**row)
        currency, rate_warnings = shown_rate()
        warnings += context.warnings + rate_warnings
    rows = [
        row_of(task, window.until, used.get(task.id, IDLE) if options.metrics else None)
        for task in reversed(chosen)
    ]
    return Tasks(window, rows, len(known) - len(chosen), currency, warnings, context.demo)


def row_of(task: Task, now: datetime, metrics: Metrics | None = None) -> Row:
    seconds = max(0.0, ((task.completed_at or now) - task.started_at).total_seconds())
    return Row(task.id, task.title, task.started_at, task.completed_at, seconds, metrics)
