"""`experiment start`, `status` and `stop`. Each prints the experiment's status as JSON."""

from typing import Annotated, get_args

import typer

from ..reports.registry import report_named
from ..reports.trials.options import ID, TrialOptions, TrialStart, TrialStop
from ..settings.thresholds.trials import MOST_DAYS, MOST_PAIRS, Metric
from .options import DemoOption, JsonOption, option
from .output import print_json, warn
from .report_commands import result_of

ACTOR = "cli"
METRICS = ", ".join(get_args(Metric))


def start(
    provider: Annotated[str, typer.Argument(help="The provider that serves both models.")],
    baseline: Annotated[str, typer.Argument(help="The model that requests ask for.")],
    variant: Annotated[str, typer.Argument(help="The model to try in its place.")],
    objective: Annotated[
        Metric, option("--objective", f"What to lower: {METRICS}.", "METRIC")
    ] = "tokens",
    least: Annotated[
        float, option("--min-improvement-pct", "By how much, in the typical pair.", "N")
    ] = 10,
    guardrails: Annotated[
        list[str] | None,
        option("--guardrail", "quality, which always applies, or such as latency_ms:20.", "RULE"),
    ] = None,
    pairs: Annotated[int, option("--pairs", f"Up to {MOST_PAIRS}.", "N")] = MOST_PAIRS,
    days: Annotated[int, option("--days", f"Up to {MOST_DAYS}.", "N")] = MOST_DAYS,
    _: JsonOption = False,
) -> None:
    terms = TrialStart(provider, baseline, variant, objective, least, guardrails, pairs, days)
    from ..reports.trials import changes

    print_json(started := changes.start(terms, actor=ACTOR))
    warn(*started.warnings)  # a person would not find them at the end of the JSON


def status(
    ctx: typer.Context,
    experiment_id: Annotated[str | None, typer.Argument(help=f"{ID} Default: the latest.")] = None,
    demo: DemoOption = False,
    _: JsonOption = False,
) -> None:
    report = report_named("experiment status")
    print_json(result_of(report, TrialOptions(experiment_id), demo or ctx.obj["demo"]))


def stop(
    experiment_id: Annotated[str, typer.Argument(help=ID)],
    reason: Annotated[str | None, option("--reason", "Why, kept with it.", "TEXT")] = None,
    _: JsonOption = False,
) -> None:
    from ..reports.trials import changes

    print_json(changes.stop(TrialStop(experiment_id, reason), actor=ACTOR))
