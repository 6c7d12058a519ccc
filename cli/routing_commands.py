"""`routing rule set|unset`, `routing decide` and `preferred-model set|unset`."""

from typing import Annotated

import typer

from ..reports.done import Done
from ..reports.routing import changes
from ..reports.routing.options import Answer, CeilingChange, ProposalAnswer, RuleChange
from ..settings.config import load_config
from .options import JsonOption, NoRestartOption
from .output import tell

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
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    change = RuleChange(provider, from_model, to_model, quality, fallback or None)
    done = changes.rule(change, actor="cli")
    rule, did = done.rule, "Set" if done.changed else "Nothing changed in"
    targets = ", else ".join((rule.to_model, *rule.fallbacks))
    said = f"{did} {rule.provider} {rule.from_model} → {targets}, at quality {rule.quality:g}."
    tell(Done(done.changed, rule, [said], done.warnings), as_json)


def unset_rule(
    provider: Provider,
    from_model: FromModel,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    rule = changes.rule(RuleChange(provider, from_model, delete=True), actor="cli").rule
    said = f"Removed {rule.provider} {rule.from_model} → {rule.to_model}."
    tell(Done(True, rule, [said]), as_json)


def decide(
    key: Annotated[str, typer.Argument(help="As `routing proposals` gives it, in quotes.")],
    decision: Annotated[Answer, typer.Argument(help="Take the route, or not.")],
    as_json: JsonOption = False,
) -> None:
    done = changes.decide(ProposalAnswer(key, decision), actor="cli")
    said = f"{done.status.title()} {done.provider} {done.from_model} → {done.to_model}."
    tell(Done(True, done, [said]), as_json)


def set_ceiling(
    provider: Provider,
    model: Annotated[str, typer.Argument(help="The dearest model that a route may go to.")],
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    before = load_config().preferred_models
    done = changes.ceiling(CeilingChange(provider, model), actor="cli")
    said = f"A route to a dearer {provider} model than {model} now waits for you."
    ceilings = done.preferred_models
    tell(Done(ceilings != before, ceilings, [said], done.warnings), as_json)


def unset_ceiling(
    provider: Provider, as_json: JsonOption = False, no_restart: NoRestartOption = False
) -> None:
    left = changes.ceiling(CeilingChange(provider, clear=True), actor="cli").preferred_models
    tell(Done(True, left, [f"Routes at {provider} have no ceiling now."]), as_json)
