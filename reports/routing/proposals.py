"""The routes that wait for the user's word, and those that have had it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ...coach import proposals, route_policy
from ...pipelines.offers import price_now
from ...settings.config import load_config


@dataclass(frozen=True, slots=True)
class Proposal:
    key: str
    provider: str
    from_model: str
    to_model: str
    preferred_model: str | None  # None if it was raised because coach.powers.models is `ask`
    status: proposals.Status
    raised_at: datetime
    decision_id: str


@dataclass(frozen=True, slots=True)
class Proposals:
    proposals: list[Proposal]  # pending
    answered: list[Proposal]


def build(options: object = None) -> Proposals:
    found = list(map(described, current()))
    pending = [each for each in found if each.status == "pending"]
    return Proposals(pending, [each for each in found if each.status != "pending"])


def current() -> list[proposals.Proposal]:
    """One that was raised under another ceiling is past: the router would raise it anew."""
    config = load_config()
    return [
        each
        for each in proposals.stored()
        if each.ceiling
        == route_policy.ceiling_over(config, each.provider, each.to_model, price_now)
    ]


def described(each: proposals.Proposal) -> Proposal:
    route = each.key, each.provider, each.from_model, each.to_model
    raised_at = datetime.fromtimestamp(each.raised_at, UTC)
    return Proposal(*route, each.ceiling, each.status, raised_at, each.decision_id)
