"""An account of the work, one task at a time."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import msgspec

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.quotes import Typed, quotes_of
from ...pipelines.runner import Run
from ...settings.clock import Window
from ..answer import Context
from ..private import Private, Withheld
from ..usage import Usage
from .story_options import StoryOptions


@dataclass(frozen=True, slots=True)
class Friction:
    instruction: int  # its place in the task, from 1
    kind: str


@dataclass(frozen=True, slots=True)
class Edited:
    path: Private[str]
    edits: int


@dataclass(frozen=True, slots=True)
class Recurring(Edited):
    tasks: int


@dataclass(frozen=True, slots=True)
class Task(Usage):
    task_id: str
    title: Private[str | None]  # None when the transcript is not here
    harness: str
    session_id: str
    directory: Private[str | None]
    branch: Private[str | None]
    boundary: str
    started_at: datetime
    ended_at: datetime
    seconds: float
    instructions: int
    tool_calls: int
    peak_context_tokens: int | None
    context_carried_tokens: int  # counts the context again at every turn: never a cost
    files: list[Edited]
    frictions: list[Friction]
    ended_on_friction: bool


@dataclass(frozen=True, slots=True)
class Day:
    day: date
    seconds: float
    task_ids: list[str]  # oldest first


@dataclass(frozen=True, slots=True)
class Story:
    window: Window
    reader: str
    idle_gap_seconds: float
    total_tasks: int  # in the window, told or not
    tasks: list[Task]  # newest first
    days: list[Day]
    recurring_files: list[Recurring]
    titles_gone: int
    home: Private[str]
    source: str | None
    scratch_sessions: int  # left out
    transcripts: int  # of any agent and age
    currency: ExchangeRate
    warnings: list[str]
    demo: bool
    titles_withheld: Withheld = False
    paths_withheld: Withheld = False


def build(options: StoryOptions, context: Context) -> Story:
    run = context.run.varied(
        only_harness=options.harness(),
        include_scratch=options.include_scratch,
        idle_gap=options.gap(),
        top=options.limit,
    )
    run.keep("episode_turns", "episode_edits", "episodes")
    run.keep("task_instructions", "told_tasks", "task_files")
    tasks = _tasks(run)
    currency, rate_warnings = shown_rate()
    return Story(
        run.window,
        options.reader(),
        options.gap().total_seconds(),
        run["task_count"].collect().item(),
        tasks,
        run.rows("task_days", Day),
        run.rows("recurring_files", Recurring),
        sum(task.title is None for task in tasks),
        run["home"],
        options.harness(),
        run["left_out"].collect().item(),
        context.files,
        currency,
        context.warnings + rate_warnings,
        context.demo,
    )


def _tasks(run: Run) -> list[Task]:
    rows = run["told_tasks"].collect().to_dicts()
    where = ("title_instruction_id", "started_at", "harness", "session_id", "title_file_id")
    titles = quotes_of([Typed(*(row[column] for column in where)) for row in rows])
    files, frictions = _by_task(run, "task_files"), _by_task(run, "task_frictions")
    for row in rows:
        row["title"] = titles.get(row["title_instruction_id"])
        row["files"], row["frictions"] = files[row["task_id"]], frictions[row["task_id"]]
    return msgspec.convert(rows, list[Task])


def _by_task(run: Run, stage: str) -> dict[str, list[dict[str, Any]]]:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in run[stage].collect().to_dicts():
        rows[row["task_id"]].append(row)
    return rows
