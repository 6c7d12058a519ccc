"""Which model a request may go to. Pure: settings and prices in, a choice out."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from ..guards import tiers
from ..settings.config import Config
from ..settings.model_ids import read_spelling
from ..settings.sections.routing import RoutingRule, same_model

Price = Callable[[str], float | None]  # of a million tokens in and a million out
Source = Literal["trial", "rule", "evidence", "smart", "policy"]


class Choice(NamedTuple):
    source: Source
    model: str
    fallbacks: tuple[str, ...] = ()
    quality: float | None = None
    rule: str | None = None  # its from_model


def permitted(config: Config, provider: str, model: str) -> bool:
    policy = {"allow": config.model_policy.allow, "deny": config.model_policy.deny}
    return tiers.permitted(policy, provider, *read_spelling(model).ids)


def rule_for(config: Config, provider: str, model: str) -> RoutingRule | None:
    rules = (each for each in config.optimizer.ranked_rules() if each.matches(provider, model))
    return next((each for each in rules if config.optimizer.trusts(each.quality)), None)


def by_rule(config: Config, rule: RoutingRule) -> Choice | None:
    """A forbidden target gives way to the first permitted fallback."""
    named = dict.fromkeys((rule.to_model, *rule.fallbacks))
    if not (usable := [each for each in named if permitted(config, rule.provider, each)]):
        return None
    return Choice("rule", usable[0], tuple(usable[1:]), rule.quality, rule.from_model)


def cheapest(config: Config, provider: str, model: str, price: Price) -> Choice | None:
    """Smart routing's choice. It is never up, so both prices must be known."""
    smart, own = config.optimizer.smart_routing, price(model)
    if not (smart.enabled and config.optimizer.trusts(smart.quality)) or own is None:
        return None
    prices = ((price(each), each) for each in _on_offer(config, provider))
    below = [(cost, each) for cost, each in prices if cost is not None and cost < own]
    return Choice("smart", min(below)[1], quality=smart.quality) if below else None


def replacement(config: Config, provider: str, model: str, price: Price) -> Choice | None:
    """For a forbidden model: one on offer on its tier, else the nearest below, else above."""
    listed = config.optimizer.smart_routing.models.get(provider, [])
    prices = {each: price(each) for each in (model, *listed)}
    offered = _on_offer(config, provider)
    usable = [each for each in offered if not ceiling_over(config, provider, each, price)]
    other = tiers.Offer(prices, usable).instead_of(model)
    return Choice("policy", other) if other else None


def ceiling_over(config: Config, provider: str, model: str, price: Price) -> str | None:
    """The preferred model, if this one costs more or cannot be shown to cost no more."""
    ceiling = config.preferred_models.get(provider)
    return ceiling if ceiling and not at_most(model, ceiling, price) else None


def at_most(model: str, other: str, price: Price) -> bool:
    own, most = price(model), price(other)
    return same_model(model, other) if own is None or most is None else own <= most


def _on_offer(config: Config, provider: str) -> Iterable[str]:
    listed = config.optimizer.smart_routing.models.get(provider, [])
    return (each for each in listed if permitted(config, provider, each))
