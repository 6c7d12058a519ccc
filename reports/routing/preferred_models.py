"""The dearest model that each provider's requests may be routed to."""

from dataclasses import dataclass

from ...pipelines.offers import price_now
from ...settings.config import load_config


@dataclass(frozen=True, slots=True)
class PreferredModels:
    preferred_models: dict[str, str]
    warnings: list[str]


def build(options: object = None) -> PreferredModels:
    ceilings = dict(sorted(load_config().preferred_models.items()))
    warnings = [
        f"{model} has no price, so every route to another {provider} model waits for your answer."
        for provider, model in ceilings.items()
        if price_now(model) is None
    ]
    return PreferredModels(ceilings, warnings)
