from collections.abc import Iterator

from rich.console import RenderableType

from ...coach.compaction import Compaction
from ..views.parts import agent_label, indented, note, table, title
from .coach_set import CoachSet, Hooked


def view(result: CoachSet) -> Iterator[RenderableType]:
    held = f"holdout {result.holdout_percent}%" if result.holdout_percent else "no holdout"
    yield title(f"Coach: {result.preset or 'custom'}", f"verbosity {result.verbosity} · {held}")
    rows = table("POWER", "CONFIGURED", "EFFECTIVE", "SETTING")
    for each in result.powers:
        rows.add_row(each.power, each.configured, each.effective, each.setting)
    yield indented(rows)
    yield from (indented(note(f"{p.power}: {p.reason}")) for p in result.powers if p.reason)
    for hooked in result.hooks:
        yield f"{agent_label(hooked.client)}: {_hooks(hooked)}"
        yield from (indented(note(notice)) for notice in hooked.notices)
    yield from (f"{agent_label(each.client)}: {_compaction(each)}" for each in result.compaction)
    if not (result.changed or any(each.changed for each in (*result.hooks, *result.compaction))):
        yield "Nothing changed."


def _hooks(each: Hooked) -> str:
    done = "installed" if each.changed else "already has"
    return each.error or f"{done} {', '.join(each.hooks)} in {each.file}"


def _compaction(each: Compaction) -> str:
    return {
        "set": f"compacts at the coach's line, set in {each.file}",
        "restored": f"took the coach's compaction setting out of {each.file}",
        "left": f"compaction was left alone, as {each.reason}",
        "failed": f"compaction was not changed. {each.reason}",
    }[each.state]
