"""Anomalies on the rate card, on any date."""

from dataclasses import dataclass
from datetime import date

from ...pipelines.prices.lint import anomalies
from ...settings.private_rates import card_id
from ...settings.rates import CACHE_PRICES, RateCard, rate_card
from ..options import NoOptions
from .rows import Place, by_maker, place


@dataclass(frozen=True, slots=True)
class Anomaly(Place):
    since: date | None
    problem: str


@dataclass(frozen=True, slots=True)
class Lint:
    models: int
    rows: int
    anomalies: list[Anomaly]

    @property
    def exit_code(self) -> int:
        return 1 if self.anomalies else 0


def build(options: NoOptions) -> Lint:
    card = rate_card()
    found = [each for model in by_maker(card) for each in anomalies_of(card, model)]
    return Lint(len(card.models()), len(card.rates), found)


def anomalies_of(card: RateCard, model: str) -> list[Anomaly]:
    found = (
        Anomaly(*place(rate), None if rate.since == date.min else rate.since, problem)
        for day in sorted({rate.since for rate in card.history(model)})
        for rate, problem in anomalies(card.in_force(model, day), private=model in card.private)
    )
    return list(dict.fromkeys(found))


def cautions(model: str) -> list[str]:
    """About a model that the user has just given rates."""
    card, name = rate_card(), card_id(model)
    found = [f"{each.problem}." for each in anomalies_of(card, name)[:1]]
    unknown = [p for p in CACHE_PRICES if any(getattr(r, p) is None for r in card.history(name))]
    if flags := ", ".join(f"--{price.replace('_', '-')}" for price in unknown):
        found.append(f"turns that need a rate you have not given stay unpriced: {flags}.")
    return found
