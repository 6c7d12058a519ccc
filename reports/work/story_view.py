"""One story for three kinds of reader. The fourth, an agent, gets the JSON."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial

from rich.console import RenderableType
from rich.text import Text

from ...settings import periods
from ..money import amount
from ..views.parts import agent_label, indented, note, table, title
from ..words import count, duration, tokens
from .no_instructions import left_out, what_next
from .story import Story, Task

PATH_CHARS = 56
FILES_NAMED, RECURRING_NAMED = 4, 8
ANY_HOME = r"(?:/home/|/Users/|[A-Za-z]:[/\\]Users[/\\])[^/\\\s]+"
BOUNDARIES = {
    "new_session": "new session",
    "idle_gap": "split by idle gap",
    "window_start": "session began earlier",
}
CANDID = {
    "interrupted": "you stopped it during the {which} instruction{s}",
    "rejected": "you told it the {which} answer{s} {was} wrong",
    "rework": "it went back to files already edited in the {which} instruction{s}",
    "delegated": "it handed work to a subagent in the {which} instruction{s}",
    "unanswered": "no answer came to the {which} instruction{s}",
}
NEUTRAL = CANDID | {
    "interrupted": "it was stopped during the {which} instruction{s}",
    "rejected": "the {which} answer{s} {was} turned down",
}


def view(result: Story) -> Iterator[RenderableType]:
    heading, body = READINGS[result.reader]
    days = (result.window.until - result.window.since).days
    agent = f" · {agent_label(result.source)}" if result.source else ""
    since, until = _local(result.window.since), _local(result.window.until)
    dated = f"{since:%Y-%m-%d} to {until:%Y-%m-%d} ({periods.zone().key})"
    yield title(heading, (f"last {count(days, 'day')}" if body is _for_me else dated) + agent)
    if not result.tasks:
        yield ""
        yield what_next(
            result, days, "Nothing to tell.", "`tokenops story --demo` tells made-up work."
        )
        return
    told, total = len(result.tasks), count(result.total_tasks, "task")
    yield total if told == result.total_tasks else f"The newest {told} of {total} (all: --limit 0)"
    if result.titles_gone:
        untitled = count(result.titles_gone, "task")
        yield note(f"No title for {untitled}: the transcript is gone, or on another machine.")
    yield from body(_without_home(result))


def _without_home(result: Story) -> Story:
    """Any home, as a transcript may have been written under another name."""
    homes = re.compile(rf"(?<![\w.~-])(?:{re.escape(result.home)}(?![\w-])|{ANY_HOME})")
    tilde = partial(homes.sub, "~")
    tasks = [
        replace(
            task,
            title=task.title and tilde(task.title),
            directory=task.directory and tilde(task.directory),
            files=[replace(file, path=tilde(file.path)) for file in task.files],
        )
        for task in result.tasks
    ]
    files = [replace(file, path=tilde(file.path)) for file in result.recurring_files]
    return replace(result, tasks=tasks, recurring_files=files)


def _for_me(result: Story) -> Iterator[RenderableType]:
    if result.scratch_sessions:
        yield note(left_out(result.scratch_sessions))
    for task in result.tasks:
        yield ""
        yield Text(f"─ {task.title or _untitled(task)}", "bold")
        yield indented(note(f"{_dated(task)} · {BOUNDARIES[task.boundary]}"))
        yield indented(note(f"{agent_label(task.harness)} in {_place(task)}"))
        yield indented(_volume(task))
        if task.turns:
            value = amount(task.api_equivalent_usd, result.currency, task.unpriced_turns)
            yield indented(f"API value {value}{_peak(task.peak_context_tokens)}")
        yield from _files(task, FILES_NAMED)
        if task.frictions:
            yield indented(Text("where it went sideways:", "yellow"))
            yield from (indented(f"· {line}", 4) for line in _frictions(task, CANDID))


def _for_report(result: Story) -> Iterator[RenderableType]:
    tasks = {task.task_id: task for task in result.tasks}
    for day in result.days:
        yield ""
        summary = f"{count(len(day.task_ids), 'task')} · {duration(day.seconds)} elapsed"
        yield title(f"{day.day:%A %Y-%m-%d}", summary)
        for task in map(tasks.__getitem__, day.task_ids):
            yield indented(_quoted(task))
            yield indented(f"{_span(task)} · {_place(task)}", 4)
            yield indented(_volume(task), 4)
            yield from _files(task, len(task.files), 4)
    yield ""
    yield note(
        "Times are wall-clock, from local transcripts: from an instruction to the agent's last "
        "response. Tasks that ran side by side count once in a day's total. This is not a "
        "timesheet, and says nothing of what is billable."
    )


def _for_handoff(result: Story) -> Iterator[RenderableType]:
    ended_well = [task for task in result.tasks if not task.ended_on_friction]
    groups = {
        "Open first: ended on friction": [t for t in result.tasks if t.ended_on_friction],
        "Met friction, then went on": [task for task in ended_well if task.frictions],
        "Ran clean": [task for task in ended_well if not task.frictions],
    }
    for heading, tasks in groups.items():
        if tasks:
            yield ""
            yield title(heading)
        for task in tasks:
            yield indented(_quoted(task))
            yield indented(note(f"{_dated(task)} · {count(task.instructions, 'instruction')}"), 4)
            yield indented(note(_place(task)), 4)
            yield from _files(task, FILES_NAMED, 4)
            yield from (indented(f"· {line}", 4) for line in _frictions(task, NEUTRAL))
    if result.recurring_files:
        rows = table("FILE", ">TASKS", ">EDITS")
        for file in result.recurring_files[:RECURRING_NAMED]:
            rows.add_row(_path(file.path), f"{file.tasks:,}", f"{file.edits:,}")
        yield ""
        yield title("Files the work kept coming back to")
        yield indented(rows)
    yield ""
    yield note("This is what was attempted. Only the tests can say whether it works.")


READINGS = {
    "me": ("Your work", _for_me),
    "report": ("Record of work", _for_report),
    "handoff": ("Handoff", _for_handoff),
}


def _untitled(task: Task) -> str:
    return f"(no title: session {task.session_id[:13]})"


def _quoted(task: Task) -> str:
    return f'"{task.title}"' if task.title else _untitled(task)


def _peak(context: int | None) -> str:
    return f" · context peaked at {tokens(context)}" if context else ""


def _local(at: datetime) -> datetime:
    return at.astimezone(periods.zone())


def _span(task: Task) -> str:
    start, end = _local(task.started_at), _local(task.ended_at)
    other_day = "" if start.date() == end.date() else f"{end:%a} "
    return f"{start:%H:%M} → {other_day}{end:%H:%M} ({duration(task.seconds)})"


def _dated(task: Task) -> str:
    return f"{_local(task.started_at):%a %d %b} {_span(task)}"


def _place(task: Task) -> str:
    branch = f" on {task.branch}" if task.branch not in (None, "", "HEAD") else ""
    return (_path(task.directory) if task.directory else "an unknown directory") + branch


def _volume(task: Task) -> str:
    figures = {"instruction": task.instructions, "turn": task.turns, "tool call": task.tool_calls}
    return " · ".join(count(number, noun) for noun, number in figures.items())


def _files(task: Task, most: int, spaces: int = 2) -> Iterator[RenderableType]:
    if task.files:
        named = ", ".join(_path(file.path, task.directory) for file in task.files[:most])
        more = len(task.files) - most
        yield indented(f"touched {named}" + (f" and {more} more" if more > 0 else ""), spaces)


def _frictions(task: Task, wording: dict[str, str]) -> Iterator[str]:
    for kind in dict.fromkeys(friction.kind for friction in task.frictions):
        *others, last = (_ordinal(each.instruction) for each in task.frictions if each.kind == kind)
        which = f"{', '.join(others)} and {last}" if others else last
        yield wording[kind].format(
            which=which, s="s" * bool(others), was="were" if others else "was"
        )


def _ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{ending or 'th'}"


def _path(path: str, directory: str | None = None) -> str:
    """Below `directory` if it is there, and cut from the left, where it says least."""
    if directory and path.startswith((f"{directory}/", f"{directory}\\")):
        path = path[len(directory) + 1 :]
    return path if len(path) <= PATH_CHARS else "…" + path[1 - PATH_CHARS :]
