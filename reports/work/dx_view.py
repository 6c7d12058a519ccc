from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ...settings.thresholds.grades import DX, FEWEST_FOR_EFFORT, REPEAT_LOOK_BACK
from ..views.fitting import FirstThatFits
from ..views.parts import agent_label, grade, indented, note, table, title
from ..words import count, duration, tokens
from .dx import Comparable, ContextBand, Dx, Metrics, Quality
from .no_instructions import left_out, what_next

UNITS = {
    "count": "{:,.10g}".format,
    "seconds": duration,
    "percent": "{:.1f}%".format,
    "tokens": tokens,
}
# Header, figure and unit. A narrow terminal loses the last ones first.
COMPARED = (
    ("N", "prompts", "count"),
    ("TURNS", "median_turns_per_prompt", "count"),
    ("1ST TRY", "first_try_rate_pct", "percent"),
    ("TIME", "median_seconds_per_prompt", "seconds"),
    ("REWORK", "rework_rate_pct", "percent"),
    ("TOKENS", "median_tokens_per_prompt", "tokens"),
)
ALWAYS_COMPARED = 3
Groups = Sequence[tuple[tuple[str, ...], Comparable, bool]]  # names, figures and too small


def view(result: Dx) -> Iterator[RenderableType]:
    days, metrics = (result.window.until - result.window.since).days, result.metrics
    agent = f" · {agent_label(result.source)}" if result.source else ""
    yield title("Agent DX", f"last {count(days, 'day')}{agent}")
    if not metrics.prompts:
        yield ""
        yield what_next(
            result, days, "Nothing to grade.", "`tokenops dx --demo` grades made-up sessions."
        )
        return
    yield f"{count(metrics.prompts, 'instruction')} in {count(metrics.sessions, 'session')}"
    if result.unanswered_prompts:
        yield note(f"{result.unanswered_prompts:,} got no answer and are in no median.")
    if result.scratch_sessions:
        yield note(left_out(result.scratch_sessions))
    yield ""
    yield from _grades(result)
    if metrics.prompts > result.unanswered_prompts:
        yield from _ungraded(metrics, result.quality)
        yield from _breakdowns(metrics)
        yield from _against_context(result.quality)


def _grades(result: Dx) -> Iterator[RenderableType]:
    rows = table("", ">", "", "", headed=False)
    rows.columns[0].no_wrap = True
    for name, metric in DX.items():
        value = _shown(getattr(result.metrics, metric.figure), metric.unit)
        rows.add_row(metric.label, value, grade(result.grades[name]), note(metric.meaning))
    overall, driver = result.grades["overall"], result.grades["overall_driver"]
    why = f"the worst grade above: {DX[driver].label.lower()}" if driver else ""
    rows.add_row(Text("Overall", "bold"), "", grade(overall), why)
    yield rows
    if not all(result.grades[name] for name in DX):
        yield note("- means there was nothing to measure.")
    if advice := result.recommendation:
        yield ""
        yield Text(advice.title, "bold")
        yield indented(Text(f"{advice.evidence}\n→ {advice.action}"))


def _ungraded(metrics: Metrics, quality: Quality) -> Iterator[RenderableType]:
    typical_tokens = _shown(metrics.median_tokens_per_prompt, "tokens")
    rows = table("", "", headed=False)
    rows.columns[0].no_wrap = True
    rows.add_row(
        "Per instruction",
        f"tokens {typical_tokens}, "
        f"tool calls {_shown(metrics.median_tool_calls_per_prompt, 'count')} (medians)",
    )
    rows.add_row(
        "90th percentile",
        f"turns {_shown(metrics.p90_turns_per_prompt, 'count')}, "
        f"wall-clock {_shown(metrics.p90_seconds_per_prompt, 'seconds')}",
    )
    rejected, repeated = quality.rejected_rate_pct, quality.repeated_rate_pct
    rows.add_row("Rejected", f"{_shown(rejected, 'percent')} of answers, by your next prompt")
    if repeated is not None:
        within = f"of tool calls, within the last {REPEAT_LOOK_BACK}"
        rows.add_row("Repeated", f"{_shown(repeated, 'percent')} {within}")
    yield from _section("Not graded", rows)


def _breakdowns(metrics: Metrics) -> Iterator[RenderableType]:
    by_effort = [
        ((row.model or "(not recorded)", row.effort or "-"), row, row.too_small)
        for row in metrics.by_effort
    ]
    yield from _section("By model and effort", _comparison(("MODEL", "EFFORT"), by_effort))
    if any(row.too_small for row in metrics.by_effort):
        yield note(f"* under {FEWEST_FOR_EFFORT} instructions: too small to compare")
    if len(metrics.by_provider) > 1:
        by_provider = [((row.provider,), row, False) for row in metrics.by_provider]
        yield from _section("By provider", _comparison(("PROVIDER",), by_provider))


def _against_context(quality: Quality) -> Iterator[RenderableType]:
    if len(quality.by_context) < 2:
        return
    rows = table("PEAK CONTEXT", ">N", ">REJECTED", ">REPEATED")
    for band in quality.by_context:
        rates = (band.rejected_rate_pct, band.repeated_rate_pct)
        rows.add_row(_span(band), f"{band.prompts:,}", *(_shown(rate, "percent") for rate in rates))
    yield from _section("Quality against context", rows)
    if drift := quality.drift:
        yield Text.assemble(
            ("Drift: ", "yellow"),
            f"over {drift.line_tokens // 1000}k of context, {drift.repeated_above_pct:.1f}% of "
            f"tool calls are repeats, against {drift.repeated_below_pct:.1f}% below. "
            "Compact or start a new session before that size.",
        )


def _comparison(headers: tuple[str, ...], groups: Groups) -> RenderableType:
    """Groups of instructions side by side, in as many columns as fit."""
    widths = range(len(COMPARED), ALWAYS_COMPARED - 1, -1)
    return FirstThatFits(*(_side_by_side(headers, groups, columns) for columns in widths))


def _side_by_side(headers: tuple[str, ...], groups: Groups, columns: int) -> Table:
    shown = COMPARED[:columns]
    rows = table(*headers, *(f">{header}" for header, _, _ in shown))
    for names, row, too_small in groups:
        size, *figures = (_shown(getattr(row, figure), unit) for _, figure, unit in shown)
        rows.add_row(*names, "*" * too_small + size, *figures, style="dim" if too_small else "")
    return rows


def _section(heading: str, body: RenderableType) -> Iterator[RenderableType]:
    yield ""
    yield title(heading)
    yield body


def _span(band: ContextBand) -> str:
    low = f"{band.over_tokens // 1000}k"
    if band.up_to_tokens is None:
        return f"over {low}"
    return f"{low if band.over_tokens else 'up'} to {band.up_to_tokens // 1000}k"


def _shown(value: float | None, unit: str) -> str:
    return "-" if value is None else UNITS[unit](value)
