"""Where a rule binds on this machine, and why it does not elsewhere."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ...coach.router import idle_reason
from ...guards.boundaries import figures
from ...guards.boundaries.policy import uses
from ...guards.calls import PROVIDERS
from ...guards.payload import field
from ...settings import daemon, notes
from ...settings.config import Config
from ...wiring import hooks
from .hooks import armed_hooks, hook_gap

if TYPE_CHECKING:
    from ...guards.boundaries.policy import Rule

State = Literal["enforced", "shadow", "waiting", "idle"]
NO_RENEWAL = "nothing renews its figures: run the daemon, or turn storage.background_refresh on"


@dataclass(frozen=True, slots=True)
class Place:
    place: str  # a client, `router`, `team` or `otel`
    state: State
    why: str | None = None  # it is waiting or idle


class Reach:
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
            provider = PROVIDERS.get(client)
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
