"""Whether a cheaper model would do for an instruction, as the route guard and router judge."""

from dataclasses import dataclass
from typing import Literal

from ...coach.router import for_mechanical_work
from ...coach.turn_kinds import only_urges_on
from ...guards import tiers
from ...guards.work_kinds import kind_of_work, typed
from ...pipelines.offers import routing
from ...settings import notes
from ...settings.config import load_config
from ...settings.plans import provider_named
from ..action_options import Instruction


@dataclass(frozen=True, slots=True)
class ModelAdvice:
    action: Literal["stay", "switch"]
    model: str | None  # the one to work on
    work: str | None  # mechanical, lookup, research, edit or deep; None when the words do not say
    reason: str


def build(options: Instruction) -> ModelAdvice:
    said, model = typed(options.instruction or ""), options.model
    provider = options.provider and provider_named(options.provider)
    provider = provider or ("anthropic" if model and tiers.family(model) else "")
    mechanical = only_urges_on(said, options.tool_density)
    if mechanical and model and (choice := for_mechanical_work(provider, model, load_config())):
        reason = "The work is mechanical, and a plan window is filling."
        return ModelAdvice("switch", choice.model, "mechanical", reason)
    work = kind_of_work(said)
    if work is None:
        return ModelAdvice("stay", model, work, "The instruction does not say what work it is.")
    if not model:
        return ModelAdvice("stay", model, work, "Give the model in use to compare it with others.")
    offer = _offer(provider)
    if (tier := offer.tier(model)) is None:
        return ModelAdvice("stay", model, work, "The model's tier is not known.")
    if cheaper := offer.cheaper(tier, tiers.TIER_OF_WORK[work]):
        return ModelAdvice("switch", cheaper, work, f"A cheaper model does for {work} work.")
    return ModelAdvice("stay", model, work, f"No cheaper model on offer fits {work} work.")


def _offer(provider: str) -> tiers.Offer:
    """The models configured for the provider, else Claude's three, else those lately used."""
    known = routing(load_config())
    prices = known["models"].get(provider) or {}
    if not prices and provider == "anthropic":
        prices = known["claude_code"]
    for by_provider in () if prices else notes.read(tiers.recent_models_file()).values():
        prices |= by_provider.get(provider, {})
    return tiers.Offer(prices, [each for each in prices if tiers.permitted(known, provider, each)])
