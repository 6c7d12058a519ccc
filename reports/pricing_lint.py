"""Anomalies on the rate card, on any date."""

from dataclasses import dataclass
from datetime import date

from ..pipelines.prices.lint import anomalies
from ..settings.rates import RateCard, rate_card
from .options import NoOptions
from .pricing_rows import Place, by_maker, place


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
