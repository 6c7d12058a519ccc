"""The figures that boundaries test, from small files only. The lake is never opened."""

import os

from ...settings import notes, places
from ..calls import PROVIDERS
from ..payload import field, number
from .policy import Floor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..calls import Call
    from .policy import Rule

LAKE_FIGURES = ("budget_used_pct", "plan_left_pct")
RENEWED_SECONDS, FRESH_SECONDS, STATUS_LINE_SECONDS = 60, 300, 1800


def path() -> str:
    return places.data("boundaries", "figures.json")


def age(stored: object, now: float) -> float:
    """In seconds. Infinite for figures that are missing, damaged or from the future."""
    made_at = number(stored, "made_at")
    return abs(now - made_at) if made_at and made_at <= now + RENEWED_SECONDS else float("inf")


def holds_until() -> float:
    """When to renew the figures even if nothing is new: as a period ends, or before they age."""
    stored = notes.read(path())
    ends = (number(each, "resets_at") or 0 for each in stored.get("budgets", {}).values())
    return min([(number(stored, "made_at") or 0) + FRESH_SECONDS - 2 * RENEWED_SECONDS, *ends])


class Figures:
    """One step's figures. Each is read only if a rule asks; `given` has those already known."""

    def __init__(
        self,
        call: "Call",
        snapshot: "dict[str, Any]",
        limits: "list[Any]",
        now: float,
        **given: "Any",
    ) -> None:
        self.call, self.snapshot, self.limits, self.now = call, snapshot, limits, now
        self.given = given
        self._stored: dict[str, Any] | None = None

    def read(self, key: str, rule: "Rule") -> "Any":
        return self.given[key] if key in self.given else getattr(self, key)(rule)

    @property
    def stored(self) -> "dict[str, Any]":
        if self._stored is None:
            self._stored = notes.read(path())
        return self._stored

    def session_cost_usd(self, _: "Rule") -> float | None:
        from .. import session_cost

        whose = self.call.client, self.call.session
        if (usd := session_cost.cost_usd(*whose)) is None:
            return None
        return Floor(usd) if session_cost.is_floor(*whose) else usd

    def budget_used_pct(self, rule: "Rule") -> float | None:
        """The fullest of the windows that the rule names."""
        shares = [self._share(limit) for limit in watched(rule, self.limits)]
        if not (known := [share for share in shares if share is not None]):
            return None
        whole = len(known) == len(shares) and not any(isinstance(s, Floor) for s in known)
        return max(known) if whole else Floor(max(known))

    def _share(self, limit: "dict[str, Any]") -> float | None:
        """An old amount is still a floor, since a period's use only grows."""
        counted = field(self.stored, "budgets", limit["counted"])
        used = number(counted, "used", most=1e18)
        if used is None or (number(counted, "resets_at") or 0) <= self.now:
            return None
        tagged = field(counted, "places")
        if isinstance(tagged, list) and [self.call.client, self.call.cwd] not in tagged:
            return 0.0  # work that has not drawn on a tag's budget is not stopped by it
        share = round(100 * used / limit["limit"], 7)
        return share if age(self.stored, self.now) < FRESH_SECONDS else Floor(share)

    def plan_left_pct(self, rule: "Rule") -> float | None:
        """The tightest of the provider's windows that the rule names."""
        for source in (self._status_line_windows, self._stored_windows):
            used = [
                share
                for window in source()
                if rule["minutes"] in (None, number(window, "minutes"))
                and (number(window, "resets_at") or float("inf")) > self.now
                and (share := number(window, "used")) is not None
            ]
            if used:
                return round(max(100 - max(used), 0), 6)
        return None

    def _status_line_windows(self) -> "list[Any]":
        if self.call.client != "claude-code":
            return []
        from ..limits import MINUTES, heard_at, of_session

        if self.now - heard_at(self.call.session) >= STATUS_LINE_SECONDS:
            return []
        _, figures = of_session(self.call.session)
        return [each | {"minutes": MINUTES[key]} for key, each in figures.items() if MINUTES[key]]

    def _stored_windows(self) -> "list[Any]":
        provider = self.call.provider or PROVIDERS.get(self.call.client) or ""
        windows: Any = field(self.stored, "plans", provider)
        fresh = isinstance(windows, list) and age(self.stored, self.now) < FRESH_SECONDS
        return self.stored["plans"][provider] if fresh else []

    def model_tier(self, _: "Rule") -> str | None:
        """By the model's name, else its price. A subagent with no model has the session's."""
        from .. import tiers

        asked = self.call.tool_input.get("model")
        model = asked if isinstance(asked, str) and asked != "inherit" else self.call.model
        tier = tiers.Offer({}, []).tier(model := model or "")
        if tier is None:
            recent = tiers.recent_models(self.call.client)
            lists = (recent | self.snapshot["routing"]["models"]).values()
            tier = tiers.Offer(next((each for each in lists if model in each), {}), []).tier(model)
        names = {tiers.LOOKUP: "haiku", tiers.DEEP: "opus"}
        return None if tier is None else names.get(tier, "sonnet")

    def agent_id(self, _: "Rule") -> str:
        return self.call.subagent or ""

    def workflow_id(self, _: "Rule") -> str:
        """Claude Code names a workflow only in the path of its subagents' transcripts."""
        if not (self.call.subagent and self.call.transcript):
            return ""
        folder = os.path.join(self.call.transcript.removesuffix(".jsonl"), "subagents", "workflows")
        name = f"agent-{self.call.subagent}.jsonl"
        workflows = os.listdir(folder) if os.path.isdir(folder) else []
        return next((w for w in workflows if os.path.exists(os.path.join(folder, w, name))), "")


def watched(rule: "Rule", limits: "list[Any]") -> "list[Any]":
    return [
        limit
        for limit in limits
        if rule["budget"] in (None, limit["budget"]) and rule["period"] in (None, limit["period"])
    ]
