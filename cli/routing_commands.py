"""`routing rule set|unset`, `routing decide` and `preferred-model set|unset`."""

from typing import Annotated

import typer

from ..reports.routing import changes
from ..reports.routing.options import Answer, CeilingChange, ProposalAnswer, RuleChange
from .options import NoRestartOption
from .output import say, warn

Provider = Annotated[str, typer.Argument(help="Who serves the model, such as anthropic.")]
FromModel = Annotated[str, typer.Argument(help="The model asked for. A last * matches any ending.")]


def set_rule(
    provider: Provider,
    from_model: FromModel,
    to_model: Annotated[str, typer.Argument(help="The model to use instead.")],
    quality: Annotated[
        float | None,
        typer.Option("--quality", help="Confidence that it does as well, up to 1. Default: 0.9."),
    ] = None,
    fallback: Annotated[
        list[str] | None,
        typer.Option("--fallback", help="A model to try if it is unavailable. Repeatable."),
    ] = None,
    no_restart: NoRestartOption = False,
) -> None:
    change = RuleChange(provider, from_model, to_model, quality, fallback or None)
    rule = (done := changes.rule(change, actor="cli")).rule
    targets = ", else ".join((rule.to_model, *rule.fallbacks))
    said = f"{rule.provider} {rule.from_model} → {targets}, at quality {rule.quality:g}."
    say(f"{'Set' if done.changed else 'Nothing changed in'} {said}")
    warn(*done.warnings)


def unset_rule(
    provider: Provider, from_model: FromModel, no_restart: NoRestartOption = False
) -> None:
    rule = changes.rule(RuleChange(provider, from_model, delete=True), actor="cli").rule
    say(f"Removed {rule.provider} {rule.from_model} → {rule.to_model}.")


def decide(
    key: Annotated[str, typer.Argument(help="As `routing proposals` gives it, in quotes.")],
    decision: Annotated[Answer, typer.Argument(help="Take the route, or not.")],
) -> None:
    done = changes.decide(ProposalAnswer(key, decision), actor="cli")
    say(f"{done.status.title()} {done.provider} {done.from_model} → {done.to_model}.")


def set_ceiling(
    provider: Provider,
    model: Annotated[str, typer.Argument(help="The dearest model that a route may go to.")],
    no_restart: NoRestartOption = False,
) -> None:
    done = changes.ceiling(CeilingChange(provider, model), actor="cli")
    say(f"A route to a dearer {provider} model than {model} now waits for you.")
    warn(*done.warnings)


def unset_ceiling(provider: Provider, no_restart: NoRestartOption = False) -> None:
    changes.ceiling(CeilingChange(provider, clear=True), actor="cli")
    say(f"Routes at {provider} have no ceiling now.")
