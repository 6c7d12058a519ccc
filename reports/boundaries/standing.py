"""Each boundary: how often it matched, where it binds, and what waits for an answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from ...guards.boundaries import answers
from ...guards.boundaries.policy import remote_role
from ...guards.payload import number
from ...pipelines.snapshot import write_snapshot
from ...settings import clock, kept_rules, org_rules
from ...settings.config import load_config
from ...settings.errors import TokenOpsError
from .options import BoundaryOptions
from .reach import Place, Reach

if TYPE_CHECKING:
    from ...guards.boundaries.policy import Rule


@dataclass(frozen=True, slots=True)
class BoundaryRule:
    name: str
    source: str  # config, budget or org
    action: str
    when: list[str]
    require: str
    stage: str
    matches: int
    last_matched_at: datetime | None
    binds: list[Place]


@dataclass(frozen=True, slots=True)
class Waiting:
    id: str
    rule: str
    action: str
    require: str
    crossed: str
    client: str
    session: str
    asked_at: datetime
    approver: str | None  # the organisation's role, if it cannot be approved here


@dataclass(frozen=True, slots=True)
class Boundaries:
    now: datetime
    rules: list[BoundaryRule]
    waiting: list[Waiting]
    figures_at: datetime | None
    warnings: list[str]


def build(options: BoundaryOptions) -> Boundaries:
    now, compiled = clock.now(), kept_rules.in_force(write_snapshot())
    try:
        config, warnings = load_config(), list[str]()
    except TokenOpsError as error:
        if not compiled["rules"]:
            raise
        config, warnings = None, [f"{error} Until then, these rules hold as they last loaded."]
    warnings += filter(None, [org_rules.held().fault])
    reach, counts = Reach(config, compiled["limits"]), answers.counts()
    rules = [
        BoundaryRule(
            **{key: rule[key] for key in ("name", "source", "action", "require", "stage")},
            when=list(_conditions(rule)),
            matches=int(number(counts, rule["name"], "matches") or 0),
            last_matched_at=_moment(number(counts, rule["name"], "last_at")),
            binds=reach.places(rule),
        )
        for rule in compiled["rules"]
    ]
    waiting = [
        _waiting(request)
        for request in answers.requests(now.timestamp())
        if request["rule"] in compiled["rules"]
        and request["rule"]["require"] != "deny"
        and not (request["answer"] or request.get("prompted"))
    ]
    return Boundaries(now, rules, waiting, _moment(number(reach.figures, "made_at")), warnings)


def cautions(name: str) -> Iterator[str]:
    """Where a rule that has just been promoted does not bind."""
    for rule in build(BoundaryOptions()).rules:
        for each in rule.binds if rule.name == name else ():
            if each.why:
                yield f"It does not bind in {each.place}: {each.why}."


def _conditions(rule: "Rule") -> Iterator[str]:
    window = {300: "5h", 10_080: "week"}.get(rule["minutes"])
    which = {"plan_left_pct": [window], "budget_used_pct": [rule["budget"], rule["period"]]}
    for key, sign, value in rule["when"]:
        named = ", ".join(filter(None, which.get(key, ())))
        shown = f"{value:.10g}" if isinstance(value, float) else value
        yield f"{key} {sign} {shown}" + f" ({named})" * bool(named)


def _waiting(request: dict[str, Any]) -> Waiting:
    rule = request["rule"]
    return Waiting(
        **{key: request[key] for key in ("id", "crossed", "client", "session")},
        rule=rule["name"],
        action=rule["action"],
        require=rule["require"],
        asked_at=datetime.fromtimestamp(request["asked_at"], UTC),
        approver=remote_role(rule),
    )


def _moment(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
