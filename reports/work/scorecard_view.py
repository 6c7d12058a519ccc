from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from ...settings.thresholds.scorecard import BASELINE_DAYS, KPIS, SAVED
from ..money import rate_line
from ..spend.units_view import cost_table, move
from ..views.parts import grade, note, note_if, table, title
from ..words import count
from .scorecard import Allocation, Kpi, PlanUse, Scorecard


def view(result: Scorecard) -> Iterator[RenderableType]:
    days = count((result.window.until - result.window.since).days, "day")
    if result.status == "warming_up":
        yield title("Scorecard", "warming up")
        yield f"There is nothing to grade in the last {days}.\n"
        steps = table("", "", headed=False)
        for number, step in enumerate(result.checklist, 1):
            steps.add_row(f"{number}.", step)
        yield steps
        yield note("\n`tokenops scorecard --demo` grades made-up sessions.")
        return
    yield title("Scorecard", f"last {days}, against your own {BASELINE_DAYS} days before")
    yield ""
    yield from _grades(result)
    if result.allocation:
        yield ""
        yield _allocation(result.allocation)
    yield from _plan_use(result.plan_use)
    yield from _unit_costs(result)


def _grades(result: Scorecard) -> Iterator[RenderableType]:
    rows = table("", ">VALUE", "", ">A AT", ">BASELINE", ">CHANGE", "")
    rows.columns[0].no_wrap = True
    for name, metric in KPIS.items():
        kpi = result.kpis.get(name)
        cells = _cells(kpi, "s" if metric.unit == "seconds" else "%") if kpi else [note("-")]
        rows.add_row(f"{name.upper()} {metric.label}", *cells)
    rows.add_row(Text("Overall", "bold"), "", grade(result.overall))
    yield rows
    if driver := result.overall_driver:
        yield f"Overall is the worst grade. {driver.upper()}: {KPIS[driver].meaning}."
    if SAVED in result.kpis:
        yield note("TEU is not part of the overall grade: any saving is better than none.")
    for why in dict.fromkeys(result.unmeasured.values()):
        names = ", ".join(name.upper() for name, each in result.unmeasured.items() if each == why)
        yield note(f"{names} not measured: {why}.")
    if (fvt := result.kpis.get("fvt")) and fvt.samples:
        sessions = count(fvt.samples, "session")
        yield note(f"FVT is from a first prompt to its first turn; the median of {sessions}.")


def _cells(kpi: Kpi, unit: str) -> list[RenderableType]:
    best = f"{'≥' if kpi.polarity == 'higher_is_better' else '≤'}{kpi.thresholds[0]:g}{unit}"
    cells: list[RenderableType] = [f"{kpi.value:,.1f}{unit}", grade(kpi.grade), note(best)]
    if before := kpi.vs_baseline:
        delta = f"{before.delta:+,.1f}" if before.delta else "0.0"
        return [*cells, f"{before.baseline:,.1f}{unit}", delta, move(before.direction)]
    return [*cells, note("-"), "", note("given" if kpi.source == "override" else "")]


def _allocation(tags: Allocation) -> str:
    if tags.any_percent is None:
        return "Allocation tags: there is no priced work to tag."
    shares = {
        "project": tags.project_percent,
        "client": tags.client_percent,
        "cost centre": tags.cost_center_percent,
    }
    each = ", ".join(f"{tag} {share:.0f}%" for tag, share in shares.items() if share)
    return f"Allocation tags on {tags.any_percent:.1f}% of API value{f' ({each})' if each else ''}."


def _plan_use(uses: list[PlanUse]) -> Iterator[RenderableType]:
    providers = [use for use in uses if use.provider != "all"]
    known = [use for use in providers if use.windows or use.coverage is not None]
    if not providers:
        return
    yield Text.assemble("\n", ("Plan use", "bold"), " · not graded")
    rows = table("", "WINDOW", ">UTILIZATION", "", ">COVERAGE", "")
    several = sum(use.coverage is not None for use in known) > 1
    for use in [*known, *(use for use in uses if several and use.provider == "all")]:
        none = "" if use.provider == "all" else "none reset"
        rows.add_row(
            use.provider,
            f"{use.windows} {use.window.lower()}" if use.window else note(none),
            *_moved(use.utilization, use.baseline_utilization, use.utilization_direction),
            *_moved(use.coverage, use.baseline_coverage, use.coverage_direction),
        )
    if known:
        yield rows
        yield note("Utilization is a window's mean peak; coverage, the share of tokens on a plan.")
    if unknown := [use.provider for use in providers if use.coverage is None and not use.windows]:
        yield note(f"No plan is known for {', '.join(unknown)}; see `tokenops plan set`.")


def _moved(
    share: float | None, before: float | None, direction: str | None
) -> list[RenderableType]:
    if share is None:
        return [note("-"), ""]
    since = f"{direction} from {before:.0f}%" if direction in ("up", "down") else direction
    return [f"{share:.0f}%", note(since or "")]


def _unit_costs(result: Scorecard) -> Iterator[RenderableType]:
    yield Text.assemble("\n", ("Unit costs", "bold"), " · at API prices, not graded")
    if costs := [cost for cost in result.unit_costs if cost.units]:
        yield cost_table(costs, result.currency)
        yield from note_if(rate_line(result.currency))
    else:
        yield note("No commit, merged PR or outcome yet; `tokenops spend units` says why.")
