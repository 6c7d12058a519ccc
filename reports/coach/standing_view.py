from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...settings.thresholds.evidence import EVIDENCE_DAYS, LABELS
from ..plans.window_words import left
from ..spend.waste_words import window_name
from ..views.parts import indented, local_time, note, table, title
from .standing import Answers, Coach, Quota, Step
from .words import CRITERIA, standing


def view(result: Coach) -> Iterator[RenderableType]:
    preset = f"preset {result.preset}" if result.preset else "your own settings"
    holdout = f"holdout {result.holdout_percent}%" if result.holdout_percent else "no holdout"
    yield from (title("Coach", f"{preset} · verbosity {result.verbosity} · {holdout}"), "")
    rows = table("POWER", "SET", "EFFECTIVE", "WHY")
    for each in result.powers:
        lowered = Text(each.effective, "yellow" if each.reason else "")
        rows.add_row(each.power, each.configured, lowered, each.reason or "")
    yield from (rows, "", _quota(result.quota), "")
    yield title("Tips", f"last {EVIDENCE_DAYS} days")
    yield _answers(result.answers) if result.answers else indented(note("None was given."))
    yield from ("", title("Graduation", "shadow → advise → act; you take each step"))
    for step in result.graduation:
        yield from _step(step)


def _quota(quota: Quota | None) -> str:
    if not quota:
        return "No plan window is open that has a reading, so there are no quota tips."
    share = f"{window_name(quota.provider, quota.name)}: {left(quota.used_percent)}"
    times = {"runs out": quota.runs_out_at, "resets": quota.resets_at}
    when = ", ".join(f"{what} {local_time(at)}" for what, at in times.items() if at)
    return f"{share}\n  {when}".strip()


def _answers(answers: list[Answers]) -> Table:
    rows = table("KIND", ">GIVEN", ">FOLLOWED", ">IGNORED", ">ACK", ">EXPECTED", ">SNOOZED")
    for each in answers:
        counts = each.given, each.followed, each.ignored, each.ack, each.expected
        share = f" ({each.snoozed_percent:.0f}%)" if each.snooze else ""
        rows.add_row(LABELS[each.kind], *(f"{n:,}" for n in counts), f"{each.snooze:,}{share}")
    return rows


def _step(step: Step) -> Iterator[RenderableType]:
    move = (
        f"{step.stage} → {step.next_stage}" if step.next_stage else f"{step.stage}, its last step"
    )
    yield indented(title(LABELS[step.kind], move))
    for each in step.criteria:
        mark = ("✓ ", "green") if each.met else ("✗ ", "red")
        figure = f"{CRITERIA[each.name][0]}: {standing(each.name, each.value)}"
        yield indented(Text.assemble(mark, figure, (f" (needs {each.needs})", "dim")), 4)
    if step.ready:
        yield indented(Text(f"ready → {step.command}", "bold"), 4)
