"""The models that the route guard may name, with their prices."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..guards import tiers
from ..settings import clock, notes
from ..settings.config import Config
from ..settings.errors import TokenOpsError
from ..settings.rates import RateCard, rate_card, shipped_card

if TYPE_CHECKING:
    import polars as pl

    from .runner import Run

RECENT_DAYS = 30


def routing(config: Config) -> dict[str, Any]:
    """The snapshot's `routing` key."""
    card, configured = _card(), config.optimizer.smart_routing.models
    return {
        "models": {provider: _prices(card, models) for provider, models in configured.items()},
        "claude_code": _prices(card, _newest_of_each_family(card)),
        "allow": config.model_policy.allow,
        "deny": config.model_policy.deny,
    }


def note_recent_models(run: "Run") -> "pl.DataFrame":
    card, recent = rate_card(), dict[str, dict[str, Any]]()
    for harness, provider, models in (used := run["recent_models"].collect()).iter_rows():
        recent.setdefault(harness, {})[provider] = _prices(card, models)
    notes.write(tiers.recent_models_file(), recent, keep=1)
    return used


def price_now(model: str) -> float | None:
    """Of a million tokens in and a million out, by which models are ranked."""
    return _prices(_card(), [model])[model]


def _card() -> RateCard:
    try:
        return rate_card()
    except TokenOpsError:  # the user's rates file is damaged, which reports say
        return shipped_card()


def _prices(card: RateCard, models: Iterable[str]) -> dict[str, float | None]:
    rates = {model: card.rate(model, clock.now()) for model in models}
    return {model: rate and rate.input + rate.output for model, rate in rates.items()}


def _newest_of_each_family(card: RateCard) -> list[str]:
    """What `haiku`, `sonnet` and `opus` stand for: every Claude Code user can switch to them."""
    versions: dict[str, list[tuple[list[int], str]]] = {}
    for model in card.models():
        maker, family, *numbers = [*model.split("-"), "0"]
        numbered = all(each.isdecimal() and len(each) < 3 for each in numbers)
        if maker == "claude" and family in tiers.FAMILIES and numbered:
            versions.setdefault(family, []).append((list(map(int, numbers)), model))
    return [max(each)[1] for each in versions.values()]
