"""Change rules and ceilings, and answer proposals. Over MCP the user has confirmed by now."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from ...coach import proposals, route_policy
from ...guards import ledger
from ...pipelines.offers import price_now
from ...settings.config import load_config
from ...settings.edits import edit_config, written_index
from ...settings.errors import Refused, UsageError
from ...settings.plans import provider_named
from ...settings.sections.routing import RoutingRule, same_model
from ..boundaries.changes import require_a_person
from . import preferred_models
from .options import CeilingChange, ProposalAnswer, RuleChange
from .proposals import Proposal, current, described
from .rules import standing

RULES = ("optimizer", "routing_rules")
MODEL_ID = "a model id, with no space, | or *"
SHAPES = {
    "provider": "a name such as anthropic",
    "from_model": "a model id, which may end in *",
    "to_model": MODEL_ID,
    "fallbacks": MODEL_ID,
}


@dataclass(frozen=True, slots=True)
class RuleSet:
    rule: RoutingRule  # as it now is, or as it was if it was removed
    changed: bool
    warnings: list[str]


def check_rule(options: RuleChange, *, actor: str) -> None:
    rule(options, actor=actor, dry_run=True)


def rule(options: RuleChange, *, actor: str, dry_run: bool = False) -> RuleSet:
    """What is not given stays as the rule has it. Fallbacks stay only with the same target."""
    provider, name = provider_named(options.provider), options.from_model.strip()
    rules = load_config().optimizer.routing_rules
    keys = [(each.provider, each.from_model.lower()) for each in rules]
    at = keys.index(key) if (key := (provider, name.lower())) in keys else len(rules)
    old = rules[at] if at < len(rules) else None
    if options.to_model is None:
        if not old:
            raise UsageError(f"No rule routes {provider} {name}. See `tokenops routing rule list`.")
        if not dry_run:
            edit_config(
                {(*RULES, written_index(RULES, at)) if len(rules) > 1 else RULES: None}, actor=actor
            )
        return RuleSet(old, True, [])
    new = RoutingRule(provider, name, options.to_model.strip())
    kept = old.fallbacks if old and old.to_model == new.to_model else []
    quality = options.quality or (old or new).quality
    fallbacks = kept if options.fallbacks is None else options.fallbacks
    new = _checked(replace(new, quality=quality, fallbacks=fallbacks))
    if new != old and not dry_run:
        edit_config({(*RULES, written_index(RULES, at)): new}, actor=actor)
    return RuleSet(new, new != old, list(_cautions(new)))


def ceiling(options: CeilingChange, *, actor: str) -> preferred_models.PreferredModels:
    provider, model = checked_ceiling(options, actor=actor)
    edit_config({("preferred_models", provider): model}, actor=actor)
    return preferred_models.build()


def checked_ceiling(options: CeilingChange, *, actor: str) -> tuple[str, str | None]:
    provider, model = provider_named(options.provider), options.model and options.model.strip()
    old = load_config().preferred_models.get(provider)
    if model is not None:
        _checked(RoutingRule(provider, "*", model))
    elif not old:
        raise UsageError(f"{provider} has no preferred model. See `tokenops preferred-model list`.")
    if old and not (model and route_policy.at_most(model, old, price_now)):
        if actor == "api":
            raise Refused(
                f"{provider}'s ceiling is {old}, and can only be lowered here. "
                f"The user can run `{options.command()}` in a terminal."
            )
        if actor == "cli":
            require_a_person(options.command().removeprefix("tokenops "))
    return provider, model


def decide(options: ProposalAnswer, *, actor: str) -> Proposal:
    """An answer holds until it is changed, or the ceiling is."""
    found = checked_proposal(options, actor=actor)
    answered = replace(found, status="approved" if options.decision == "approve" else "denied")
    if answered != found:
        ledger.answer(found.decision_id, answered.status, actor=actor, key=found.key)
        proposals.save(answered)
    return described(answered)


def checked_proposal(options: ProposalAnswer, *, actor: str) -> proposals.Proposal:
    found = next((p for p in current() if p.key == options.key.strip()), None)
    if not found:
        raise UsageError(
            f"No proposal has the key {options.key!r}. `tokenops routing proposals` lists them."
        )
    if options.decision == "approve" and actor == "cli":
        require_a_person("routing decide")
    return found


def _checked(new: RoutingRule) -> RoutingRule:
    try:
        msgspec.convert(msgspec.to_builtins(new), RoutingRule)
    except msgspec.ValidationError as error:
        name = next(each for each in SHAPES if f"$.{each}" in str(error))
        raise UsageError(f"{getattr(new, name)!r} cannot be used. Give {SHAPES[name]}.") from None
    if same_model(new.to_model, new.from_model) and same_model(new.from_model, new.to_model):
        raise UsageError(f"That would route {new.from_model} to itself. Give another model.")
    return new


def _cautions(new: RoutingRule) -> Iterator[str]:
    state, why = standing(load_config(), new)
    if why:
        yield f"This rule {'asks first' if state == 'asks' else f'is {state}'}: {why}."
    for model in (new.to_model, *new.fallbacks):
        if price_now(model) is None:
            yield f"{model} has no price. Check its spelling, or use `tokenops pricing set`."
