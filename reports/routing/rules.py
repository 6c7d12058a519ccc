"""Each routing rule: where it stands, and what it would have saved on recorded history."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from ...coach import route_policy
from ...coach.router import idle_reason
from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.offers import price_now
from ...settings import daemon
from ...settings.clock import Window
from ...settings.config import Config, load_config
from ...settings.sections.routing import RoutingRule
from ..answer import Context
from .options import RuleOptions

State = Literal["live", "passive", "idle", "asks", "skipped"]


@dataclass(frozen=True, slots=True)
class Rule:
    provider: str
    from_model: str
    to_model: str
    quality: float
    fallbacks: list[str]
    state: State
    why: str | None  # it does not simply apply
    turns: int = 0
    unpriced_turns: int = 0  # on either model; the dollars leave them out
    api_equivalent_usd: float | None = None
    routed_usd: float | None = None
    lost_cache_usd: float | None = None  # part of routed_usd
    saving_usd: float | None = None


@dataclass(frozen=True, slots=True)
class Rules:
    window: Window
    mode: str
    min_quality: float
    rules: list[Rule]
    currency: ExchangeRate
    warnings: list[str]


def build(options: RuleOptions, context: Context) -> Rules:
    config = load_config()
    ranked = config.optimizer.ranked_rules()
    replayed = [replace(rule, to_model=_target(config, rule) or rule.to_model) for rule in ranked]
    savings = context.run.varied(routing_rules=replayed)["rule_savings"].collect()
    figures = savings.rows_by_key("rule", named=True, unique=True)
    rules = [
        Rule(
            *(rule.provider, rule.from_model, rule.to_model, rule.quality, rule.fallbacks),
            *standing(config, rule),
            **figures.get(at, {}),
        )
        for at, rule in enumerate(ranked)
    ]
    least = config.optimizer.routing_min_quality
    currency, rate_warnings = shown_rate()
    warnings = context.warnings + rate_warnings
    return Rules(context.run.window, config.mode, least, rules, currency, warnings)


def standing(config: Config, rule: RoutingRule) -> tuple[State, str | None]:
    if not config.optimizer.trusts(rule.quality):
        least = config.optimizer.routing_min_quality
        return "skipped", f"its quality is under optimizer.routing_min_quality, {least:g}"
    if not (target := _target(config, rule)):
        return "skipped", "model_policy permits neither its target nor a fallback"
    if ceiling := route_policy.ceiling_over(config, rule.provider, target, price_now):
        return "asks", f"{target} is not within your preferred model, {ceiling}"
    other = None if target == rule.to_model else f"model_policy sends it to {target}"
    if config.mode != "active":
        return "passive", other
    if rule.provider not in config.providers:
        return "idle", f"the proxy has no such upstream: `tokenops provider set {rule.provider}`"
    idle = idle_reason(config, daemon_runs=daemon.running() is not None)
    return ("idle", idle) if idle else ("live", other)


def _target(config: Config, rule: RoutingRule) -> str | None:
    choice = route_policy.by_rule(config, rule)
    return choice and choice.model
