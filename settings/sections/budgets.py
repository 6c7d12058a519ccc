"""Budgets as the config holds them, and the calendar periods that they run over."""

import re
from datetime import date, timedelta
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs, to_builtins

from ..values import Checked

Basis = Literal["spend", "equivalent", "tokens"]
Period = Literal["daily", "weekly", "monthly"]
Mode = Literal["soft", "hard"]
Require = Literal["ask", "deny"]
Share = Annotated[float, Meta(gt=0, le=1)]
TAG_KEYS = ("project", "client", "cost_center")


class BudgetName(Checked):
    allowed = "a name of 1 to 64 printable characters"

    @staticmethod
    def tidy(text: str) -> str | None:
        return text if len(text) <= 64 and text.isprintable() else None


class TagValue(Checked):
    allowed = "project=NAME, client=NAME or cost_center=NAME"

    @staticmethod
    def tidy(text: str) -> str | None:
        key, _, value = (part.strip() for part in text.partition("="))
        key = key.lower().replace("-", "_")
        return f"{key}={value}" if key in TAG_KEYS and value else None


class Limit(Struct, frozen=True, kw_only=True):
    """A ceiling for each day, week or month."""

    window: Period = "monthly"
    limit_usd: Annotated[float, Meta(gt=0)] | None = None
    limit_tokens: Annotated[int, Meta(gt=0)] | None = None
    mode: Mode = "soft"
    require: Require = "ask"
    stage: Literal["shadow", "enforce"] = "shadow"


class Budget(Limit, frozen=True, kw_only=True):
    """It is its own one limit, unless it lists `windows`."""

    name: BudgetName
    basis: Basis = "spend"
    warn_at: Share = 0.75
    crit_at: Share = 0.95
    workflow_id: str | None = None
    agent_id: str | None = None
    tag: TagValue | None = None
    windows: list[Limit] = []

    def __post_init__(self) -> None:
        if self.warn_at > self.crit_at:
            raise ValueError(
                f"warn_at ({self.warn_at:g}) is above crit_at ({self.crit_at:g}). Lower warn_at."
            )
        if self.windows and self._own() != Limit():
            raise ValueError(
                "it has windows, and one window's keys beside them. Move those into windows."
            )
        periods = [limit.window for limit in self.limits]
        for limit in self.limits:
            if periods.count(limit.window) > 1:
                raise ValueError(f"it has two {limit.window} windows. Remove one.")
            self._check(limit)

    def _check(self, limit: Limit) -> None:
        other = "limit_usd" if self.basis == "tokens" else "limit_tokens"
        if getattr(limit, other) is not None:
            raise ValueError(
                f"the {limit.window} window has {other}, but the basis is {self.basis}. "
                f"Give {self.limit_key} instead, or change the basis."
            )
        if getattr(limit, self.limit_key) is None:
            raise ValueError(f"the {limit.window} window has no limit. Give {self.limit_key}.")
        if limit.mode == "hard" and not re.fullmatch("[a-z0-9_-]+", self.name):
            raise ValueError(
                "a hard window names a rule after its budget. Use a name of a-z, 0-9, _ and -."
            )

    def _own(self) -> Limit:
        return Limit(**dict(zip(Limit.__struct_fields__, structs.astuple(self), strict=False)))

    @property
    def limits(self) -> list[Limit]:
        return self.windows or [self._own()]

    def listed(self) -> dict[str, Any]:
        """Plain data, with every limit under `windows` however the file writes them."""
        values = to_builtins(self, enc_hook=str)
        shared = {key: values[key] for key in values if key not in Limit.__struct_fields__}
        return shared | {"windows": to_builtins(self.limits)}

    @property
    def limit_key(self) -> str:
        return "limit_tokens" if self.basis == "tokens" else "limit_usd"

    @property
    def has_forecast(self) -> bool:
        return self.basis != "equivalent" and not self.tag


def check_names(budgets: list[Budget]) -> None:
    names = [budget.name for budget in budgets]
    for at, name in enumerate(names):
        if (first := names.index(name)) < at:
            raise ValueError(f"budgets[{at}].name is {name!r}, as budgets[{first}] is. Rename one.")


def days_of(period: Period, day: date) -> tuple[date, date]:
    """The first day of the period that holds `day`, and of the next one. Weeks start on Monday."""
    if period == "monthly":
        first = day.replace(day=1)
        return first, (first + timedelta(31)).replace(day=1)
    if period == "weekly":
        first = day - timedelta(day.weekday())
        return first, first + timedelta(7)
    return day, day + timedelta(1)
