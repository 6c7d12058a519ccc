"""Which models work may go to: the `optimizer` and `model_policy` sections."""

from typing import Annotated

from msgspec import Meta, Struct

from ..model_ids import read_spelling
from .command_fmt import CommandFmt

ROUTE, PROPOSAL = "route", "route_proposal"  # kinds of decision
SERVED = "served"  # the answer that ties a route to its turn
ModelId = Annotated[str, Meta(pattern=r"^[^\s*|]+$", max_length=200)]


def same_model(asked: str, named: str) -> bool:
    """A name with no date stands for each of its dated snapshots."""
    return read_spelling(named).ids[1] in read_spelling(asked).ids


class RoutingRule(Struct, frozen=True):
    provider: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_.-]*$")]
    from_model: Annotated[str, Meta(pattern=r"^([^\s*|]+\*?|\*)$", max_length=200)]
    to_model: ModelId
    quality: Annotated[float, Meta(gt=0, le=1)] = 0.9
    fallbacks: list[ModelId] = []

    def matches(self, provider: str, model: str) -> bool:
        if provider != self.provider:
            return False
        if not self.from_model.endswith("*"):
            return same_model(model, self.from_model)
        start = self.from_model[:-1].lower()
        return any(each.startswith(start) for each in read_spelling(model).ids)


class SmartRouting(Struct, frozen=True):
    enabled: bool = False
    window_pct_above: Annotated[float, Meta(ge=0, le=100)] = 70
    quality: Annotated[float, Meta(ge=0, le=1)] = 0.75
    models: dict[str, list[str]] = {}  # on offer, by provider


class Optimizer(Struct, frozen=True):
    routing_rules: list[RoutingRule] = []
    routing_min_quality: Annotated[float, Meta(ge=0, le=1)] = 0.7
    smart_routing: SmartRouting = SmartRouting()
    command_fmt: CommandFmt = CommandFmt()

    def trusts(self, quality: float) -> bool:
        return quality >= self.routing_min_quality

    def ranked_rules(self) -> list[RoutingRule]:
        """The first that matches counts: whole names, then the longest prefix, then the skipped."""

        def rank(rule: RoutingRule) -> tuple[bool, bool, int]:
            name = rule.from_model
            return not self.trusts(rule.quality), name.endswith("*"), -len(name)

        return sorted(self.routing_rules, key=rank)


class ModelPolicy(Struct, frozen=True):
    """Globs on `model` and `provider/model`."""

    allow: list[str] = []
    deny: list[str] = []
