"""`experiment start`, `status` and `stop`. Each prints the experiment's status as JSON."""

from typing import Annotated, Any

import typer

from ..reports.registry import report_named
from ..reports.trial_options import ID, TrialOptions, TrialStart, TrialStop
from ..reports.words import printable
from ..settings.trials import MOST_DAYS, MOST_PAIRS, Metric
from .output import print_json
from .report_commands import DemoOption, result_of

ACTOR = "cli"
Json = Annotated[bool, typer.Option("--json", hidden=True)]


def _option(flag: str, metavar: str | None, help_text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help_text)


def start(
    provider: Annotated[str, typer.Argument(help="The provider that serves both models.")],
    baseline: Annotated[str, typer.Argument(help="The model that requests ask for.")],
    variant: Annotated[str, typer.Argument(help="The model to try in its place.")],
    objective: Annotated[
        Metric, _option("--objective", None, "What the variant should lower.")
    ] = "tokens",
    least: Annotated[
        float, _option("--min-improvement-pct", "N", "By how much, in the typical pair.")
    ] = 10,
    guardrails: Annotated[
        list[str] | None,
        _option("--guardrail", "RULE", "quality, which always applies, or such as latency_ms:20."),
    ] = None,
    pairs: Annotated[int, _option("--pairs", "N", f"Up to {MOST_PAIRS}.")] = MOST_PAIRS,
    days: Annotated[int, _option("--days", "N", f"Up to {MOST_DAYS}.")] = MOST_DAYS,
    _: Json = False,
) -> None:
    terms = TrialStart(provider, baseline, variant, objective, least, guardrails, pairs, days)
    from ..reports import trial_changes

    print_json(started := trial_changes.start(terms, actor=ACTOR))
    for warning in started.warnings:  # a person would not find them at the end of the JSON
        typer.echo(printable(f"warning: {warning}"), err=True)


def status(
    ctx: typer.Context,
    experiment_id: Annotated[str | None, typer.Argument(help=f"{ID} Default: the latest.")] = None,
    demo: DemoOption = False,
    _: Json = False,
) -> None:
    report = report_named("experiment status")
    print_json(result_of(report, TrialOptions(experiment_id), demo or ctx.obj["demo"]))


def stop(
    experiment_id: Annotated[str, typer.Argument(help=ID)],
    reason: Annotated[str | None, _option("--reason", "TEXT", "Why, kept with it.")] = None,
    _: Json = False,
) -> None:
    from ..reports import trial_changes

    print_json(trial_changes.stop(TrialStop(experiment_id, reason), actor=ACTOR))
