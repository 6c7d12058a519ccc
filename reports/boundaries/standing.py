"""Each boundary: how often it matched, where it binds, and what waits for an answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal

from ...coach.router import idle_reason
from ...guards.boundaries import answers, figures
from ...guards.boundaries.policy import remote_role, uses
from ...guards.payload import field, number
from ...pipelines.snapshot import write_snapshot
from ...settings import clock, daemon, kept_rules, notes, org_rules
from ...settings.config import Config, load_config
from ...settings.errors import TokenOpsError
from ...wiring import hooks
from .hooks import armed_hooks, hook_gap
from .options import BoundaryOptions

if TYPE_CHECKING:
    from ...guards.boundaries.policy import Rule

State = Literal["enforced", "shadow", "waiting", "idle"]
NO_RENEWAL = "nothing renews its figures: run the daemon, or turn storage.background_refresh on"


@dataclass(frozen=True, slots=True)
class Place:
    place: str  # a client, `router`, `team` or `otel`
    state: State
    why: str | None = None  # it is waiting or idle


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
    reach, counts = _Reach(config, compiled["limits"]), answers.counts()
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


class _Reach:
    """Who applies rules on this machine, and what they can know."""

    def __init__(self, config: Config | None, limits: list[Any]) -> None:
        self.config, self.limits = config, limits
        self.figures = notes.read(figures.path())
        self.daemon = daemon.running() is not None
        self.hooks = armed_hooks()

    def places(self, rule: "Rule") -> list[Place]:
        acting: State = "enforced" if rule["stage"] == "enforce" else "shadow"
        if rule["action"] in ("model_route", "share"):
            idle = self._idle(rule)
            return [Place(place, "idle" if why else acting, why) for place, why in idle.items()]
        gaps = {client: self._gap(rule, client) for client in self.hooks}
        return [Place(client, "waiting" if why else acting, why) for client, why in gaps.items()]

    def _idle(self, rule: "Rule") -> dict[str, str | None]:
        if rule["action"] == "model_route":
            return {"router": self._router_gap(rule)}
        exporting = self.config and self.config.otel.enabled
        found = {"team": self._team_gap(), "otel": None if exporting else "the export is off"}
        only = [value for key, _, value in rule["when"] if key == "destination"]
        return {place: found[place] for place in only or found}

    def _team_gap(self) -> str | None:
        if not self.config:  # a daemon that runs keeps the last config that loaded
            return None if self.daemon else "uploads wait for a config that loads"
        if not self.config.team.joined:
            return "this machine is in no team"
        return None if self.config.team.enabled else "uploads are off"

    def _router_gap(self, rule: "Rule") -> str | None:
        if self.config and (why := idle_reason(self.config, daemon_runs=self.daemon)):
            return why
        if not self.daemon:  # one that runs keeps the last config that loaded
            return "the daemon waits for a config that loads"
        if uses(rule, "plan_left_pct") and not field(self.figures, "plans"):
            return "no plan window has been read"
        return None

    def _gap(self, rule: "Rule", client: str) -> str | None:
        if why := hook_gap(rule, client, self.hooks[client]):
            return why
        status_line = client == "claude-code" and hooks.status_line_installed()
        if uses(rule, "budget_used_pct") or (uses(rule, "plan_left_pct") and not status_line):
            storage = self.config and self.config.storage
            if not (storage and (self.daemon or storage.refreshes)):
                return NO_RENEWAL if storage else "its figures wait for a config that loads"
        if uses(rule, "plan_left_pct") and not status_line:
            provider = figures.PROVIDERS.get(client)
            if not field(self.figures, "plans", *filter(None, [provider])):
                return "no plan window has been read for it"
        return self._unknown_amount(rule) if uses(rule, "budget_used_pct") else None

    def _unknown_amount(self, rule: "Rule") -> str | None:
        if not (limits := figures.watched(rule, self.limits)):
            return "no budget is set"
        stored = [field(self.figures, "budgets", limit["counted"]) for limit in limits]
        if all(each and field(each, "used") is None for each in stored):
            return "what its budget has used is unknown, and `tokenops budget list` says why"
        return None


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
