"""Other reports' figures as gauges, and recent rows as log records."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from ...pipelines.runner import Run
from ...settings import clock
from ...settings.config import load_config
from ...settings.gauges import Point, Record, point
from ...settings.thresholds.commits import COMMIT_TABLES
from ...settings.thresholds.grades import DX
from ...transforms.identity import not_from
from ...transforms.measures import TOKEN_COLUMNS
from ..answer import Context, opened
from ..plans import glance
from ..plans.glance_options import GlanceOptions, recent
from ..plans.headroom import one_of_several
from ..registry import report_named
from ..spend import commits
from ..spend.options import SpendOptions
from ..work import dx
from ..work.options import DxOptions
from .options import OtelOptions

MEASURES = {
    "turns": "turns",
    "first-try": "first_try",
    "rework": "rework",
    "interrupt": "interrupt",
    "escalation": "escalation",
    "compactions": "compaction",
}
AMOUNT_GAUGES = {"balance": "plan.balance", "spend": "plan.spent"}
GRADE_POINTS = {"A": 4, "B": 3, "C": 2, "F": 0}
BY_COMMIT = SpendOptions(by="commit")
OF_A_MACHINE = ("turns", "steps", "instructions", "marks", "events")


@dataclass(frozen=True, slots=True)
class Logged:
    frame: str
    name: str
    columns: tuple[str, ...]
    redacted: tuple[str, ...]  # sent only with `otel.redact` off


LOGGED = (
    Logged(
        "billed_turns",
        "turn",
        ("harness", "provider", "model", *TOKEN_COLUMNS, "api_equivalent_usd", "billed_usd"),
        ("session_id", "branch"),
    ),
    Logged("decisions", "decision", ("kind", "stage", "tokens"), ("session_id", "evidence")),
    Logged("events", "event", ("kind", "actor"), ("target",)),
)


@dataclass(frozen=True, slots=True)
class Metrics:
    pushing: bool  # as the config has it; the daemon does the pushing
    enabled: bool
    endpoint: str | None
    interval: str
    events: bool
    metrics: list[Point]
    warnings: list[str]
    demo: bool


def build(options: OtelOptions, context: Context) -> Metrics:
    otel = load_config().otel
    return Metrics(
        bool(otel.every and otel.metrics),
        otel.enabled,
        otel.endpoint and str(otel.endpoint),
        str(otel.interval),
        bool(otel.every and otel.events),
        [*_quick(context), *_commits(context)],
        context.warnings,
        context.demo,
    )


def quick_points() -> list[Point]:
    """All but the commits', which take git to work out."""
    with opened(report_named("otel").tables, recent()) as context:
        return list(_quick(context))


def commit_points() -> list[Point]:
    with opened((*COMMIT_TABLES, "readings"), recent()) as context:
        return list(_commits(context))


def records(span: timedelta, redact: bool) -> list[Record]:
    now, found = clock.now(), list[Record]()
    tables = ("turns", "readings", "decisions", "events")
    with opened(tables, clock.Window(now - span, now)) as context:
        run = _exported(context).run
        for each in LOGGED:
            columns = (*each.columns, *(() if redact else each.redacted))
            rows = run[each.frame].select(f"{each.name}_id", "time", *columns).collect()
            for row_id, moment, *values in rows.iter_rows():
                known = {c: v for c, v in zip(columns, values, strict=True) if v is not None}
                at = round(moment.timestamp() * 1000)
                found.append(Record(row_id, f"tokenops.{each.name}", at, known))
    return sorted(found, key=lambda record: (record.time_ms, record.id))


def _exported(context: Context) -> Context:
    """Without synced machines' work: each exports its own, and a receiver adds them up."""
    run = context.run
    if load_config().otel.all_machines or not (others := run["other_machines"]):
        return context
    tables = {
        name: rows.filter(not_from(others)) if name in OF_A_MACHINE else rows
        for name, rows in run["uncut"].items()
    }
    return replace(context, run=Run(tables, run.window, faults=run["faults"]))


def _quick(context: Context) -> Iterator[Point]:
    seen, own = glance.build(GlanceOptions(), context), _exported(context)
    yield from _plans(seen)
    for row in own.run["recent_usage"].collect().to_dicts():
        for name in ("tokens", "api_equivalent", "cost", "unpriced_share"):
            yield from point(
                f"usage.{name}", row[name], provider=row["provider"], period=row["period"]
            )
    yield from _sessions(own)
    for (level, kind), count in Counter((f.level, f.kind) for f in seen.findings).items():
        yield from point("coach.findings", count, level=level, kind=kind)


def _plans(seen: glance.Glance) -> Iterator[Point]:
    for card in seen.plans:
        account = card.account if one_of_several(card, seen.plans) else None
        seat = {"provider": card.provider, "plan": card.plan, "account": account}
        for window in card.windows:
            runs_out_at = window.pace and window.pace.runs_out_at
            figures = {
                "utilization": window.used_percent,
                "pace": window.pace and window.pace.delta_percent,
                "runs_out_in": runs_out_at and round((runs_out_at - seen.now).total_seconds()),
            }
            if window.state == "used_up":
                figures["runs_out_in"] = 0
            for name, value in figures.items():
                yield from point(f"plan.window.{name}", value, **seat, window=window.name)
        yield from point("plan.spend.utilization", card.spend_pct, **seat)
        for each in card.amounts:
            if gauge := AMOUNT_GAUGES.get(each.kind):
                yield from point(gauge, each.amount, **seat, unit=each.unit, series=each.name)


def _sessions(context: Context) -> Iterator[Point]:
    options = DxOptions()
    week = dx.build(options, replace(context, run=context.run.varied(options.window())))
    for measure, name in MEASURES.items():
        yield from point("sessions.dx", getattr(week.metrics, DX[name].figure), measure=measure)
    spelled = {name: measure for measure, name in MEASURES.items()}
    for name in (*DX, "overall"):
        dimension, letter = spelled.get(name, name.replace("_", "-")), week.grades[name] or ""
        yield from point("sessions.grade", GRADE_POINTS.get(letter), dimension=dimension)


def _commits(context: Context) -> Iterator[Point]:
    summary = commits.build(BY_COMMIT, _exported(context)).summary
    yield from point("commits.cost", summary.median_usd, statistic="median")
    yield from point("commits.cost", summary.mean_usd, statistic="mean")
    yield from point("commits.count", summary.commits)
    yield from point("commits.attributed_share", summary.placed_percent)
