"""Models in four tiers by price, and which of them a piece of work may go to."""

from ..settings import notes, places
from .calls import CLAUDE_CODE, PROVIDERS, Call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Prices = dict[str, float | None]  # of input and output together, by model

LOOKUP, BALANCED, DEFAULT, DEEP = range(4)
TIER_OF_WORK = {"lookup": LOOKUP, "research": BALANCED, "edit": DEFAULT, "deep": DEEP}
TIER_OF_WORD = {"opus": DEEP, "fable": DEEP, "sonnet": BALANCED} | dict.fromkeys(
    ("haiku", "flash", "mini", "nano"), LOOKUP
)
WORK = {"lookup": "a lookup", "research": "research", "edit": "a routine edit"}
FAMILIES = ("haiku", "sonnet", "opus")  # the names by which Claude Code picks a subagent's model


def recent_models_file() -> str:
    """The prices of the models lately used, by client and provider. `refresh` writes it."""
    return places.data("cache", "routing", "recent-models.json")


def recent_models(client: str) -> "dict[str, Prices]":
    return notes.read(recent_models_file()).get(client, {})


def words(model: str) -> list[str]:
    return "".join(each if each.isalnum() else " " for each in model.lower()).split()


def family(model: str) -> str | None:
    return next((word for word in words(model) if word in FAMILIES), None)


def permitted(policy: "dict[str, Any]", provider: str, *names: str) -> bool:
    """Whether `model_policy` lets the model with these names be used."""
    if not (policy["allow"] or policy["deny"]):
        return True
    from fnmatch import fnmatchcase

    spellings = [each.lower() for name in names for each in (name, f"{provider}/{name}")]

    def matches(globs: list[str]) -> bool:
        return any(fnmatchcase(each, glob.lower()) for glob in globs for each in spellings)

    return not matches(policy["deny"]) and (not policy["allow"] or matches(policy["allow"]))


class Offer:
    """One provider's models, and those of them that may be chosen, cheapest first."""

    def __init__(self, prices: "Prices", allowed: list[str]) -> None:
        self.prices = prices
        self.ranks = sorted({price for price in prices.values() if price is not None})
        tiered = [(tier, prices[m] or 0, m) for m in allowed if (tier := self.tier(m)) is not None]
        self.choices = [(tier, model) for tier, _, model in sorted(tiered)]

    def listed(self, model: str) -> str:
        """The offer's name for the model, however a client spells it."""
        if model in self.prices:
            return model
        if model in FAMILIES:
            return next((each for each in self.prices if family(each) == model), model)
        from ..settings.model_ids import read_spelling

        return next((each for each in read_spelling(model).ids if each in self.prices), model)

    def tier(self, model: str) -> int | None:
        price = self.prices.get(self.listed(model))
        if price is None or len(self.ranks) < 2:
            return next((TIER_OF_WORD[each] for each in words(model) if each in TIER_OF_WORD), None)
        rank, last = self.ranks.index(price), len(self.ranks) - 1
        if rank in (0, last):
            return DEEP if rank else LOOKUP
        return BALANCED if 2 * rank <= last else DEFAULT

    def cheaper(self, current: int, needed: int) -> str | None:
        """The cheapest on the tier needed, else the best below the current one. Never up."""
        below = [(tier, model) for tier, model in self.choices if tier < current]
        if needed >= current or not below:
            return None
        return next((model for tier, model in below if tier == needed), below[-1][1])

    def instead_of(self, model: str) -> str | None:
        """For a forbidden model: one on its tier, else the nearest below, else above."""
        own = self.tier(model) or LOOKUP
        nearest = min(self.choices, key=lambda c: (c[0] > own, abs(c[0] - own)), default=None)
        return nearest and nearest[1]

    def case_for(self, advised: str, kind: str, model: str) -> str:
        """Why work of this kind should move, as the end of "this…"."""
        case = f"looks like {WORK[kind]}, which {advised} could do"
        dear, cheap = self.prices.get(self.listed(model)), self.prices[advised]
        if not dear or not cheap:
            return f"{case} in place of {model}"
        return f"{case} at {cheap / dear:.0%} of the price of {self.listed(model)}"


def offer_in(call: Call, routing: "dict[str, Any]", model: str) -> Offer:
    """The configured models, else Claude Code's three, else those lately used in this client."""
    if call.client == CLAUDE_CODE:
        usual = {"anthropic": routing["claude_code"]}
    else:
        usual = recent_models(call.client)
    lists = usual | routing["models"]
    listing = next((provider for provider, models in lists.items() if model in models), "")
    named = call.provider or PROVIDERS.get(call.client, "")  # it may be a gateway, or unknown
    provider = named if named in routing["models"] else listing or named
    prices = lists.get(provider, {})
    return Offer(prices, [each for each in prices if permitted(routing, provider, each)])
