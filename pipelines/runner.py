"""The stage runner: a stage's parameters name what it needs, so the code is the graph."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

import msgspec
import polars as pl

from ..settings import clock
from ..settings.clock import Window
from ..settings.sources import OPT_IN_SOURCES
from .inputs import INPUTS

T = TypeVar("T")
Stage = Callable[..., Any]
# Frames here are small, and the streaming engine takes twice as long to sort them.
pl.Config.set_engine_affinity("in-memory")
# Searched and loaded in this order, so those of `spend` and `glance` come first.
STAGE_MODULES = (
    "money.usage",
    "money.pricing",
    "money.billing",
    "money.fees",
    "money.allocation",
    "money.spend",
    "money.proxied",
    "plans.windows",
    "plans.balances",
    "plans.use",
    "plans.headroom",
    "money.budgets",
    "money.anomalies",
    "findings",
    "money.forecast",
    "money.trends",
    "money.charges",
    "plans.window_size",
    "plans.advice_replay",
    "plans.advice",
    "work.episodes",
    "work.dx",
    "work.habits",
    "work.story",
    "work.wording",
    "records",
    "commits.own",
    "commits.evidence",
    "commits.placing",
    "commits.pulls",
    "commits.spend",
    "work.workflows",
    "work.outcomes",
    "commits.units",
    "work.scorecard",
    "work.tasks",
    "plans.session_budget",
    "work.waste_classes",
    "work.waste",
    "coach.answers",
    "coach.stats",
    "coach.savings",
    "coach.graduation",
    "coach.findings",
    "routing.trials",
    "routing.trial_results",
    "routing.attempts",
    "routing.routes",
    "team",
    "coach.fmt_levels",
)


def stages() -> dict[str, Stage]:
    return {name: stage for module in STAGE_MODULES for name, stage in _stages_of(module).items()}


@cache
def _stages_of(name: str) -> dict[str, Stage]:
    """A module's public functions, each by the name of the frame it returns."""
    module = import_module(f"..transforms.{name}", __package__)
    return {
        name: function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__module__ == module.__name__
        and not name.startswith("_")
    }


def _maker(name: str) -> Stage:
    """Modules load only as far as the one that has it."""
    if isinstance(given := INPUTS.get(name), str):
        return getattr(import_module(f".{given}", __package__), name)
    found = (_stages_of(module).get(name) for module in STAGE_MODULES)
    return given or next(filter(None, found), None) or stages()[name]


def needs(stage: Stage) -> list[str]:
    return list(inspect.signature(stage).parameters)


class Run:
    """The frames of one window of time, each made at most once."""

    def __init__(self, tables: Mapping[str, pl.LazyFrame], window: Window, **given: Any) -> None:
        self._tables, self._given, self.window = tables, given, window
        # A row stamped in this very millisecond belongs to a window that runs up to now.
        now = given.get("now") or clock.now()
        up_to_now = window.until.microsecond % 1000 or window.until == now
        closed = "both" if up_to_now else "left"
        inside = pl.col("time").is_between(window.since, window.until, closed=closed)
        self._made: dict[str, Any] = {name: rows.filter(inside) for name, rows in tables.items()}
        hidden = OPT_IN_SOURCES.difference(given.get("included_sources", ()))
        if hidden and "turns" in tables:
            self._made["turns"] = self._made["turns"].filter(~pl.col("source").is_in(hidden))
        self._made |= {"window": window, "uncut": tables, **given}

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            make = _maker(name)
            self._made[name] = make(*(self[need] for need in needs(make)))
        return self._made[name]

    def varied(self, window: Window | None = None, **given: Any) -> "Run":
        """The same tables over another window, or with other settings or frames."""
        return Run(self._tables, window or self.window, **self._given | given)

    def keep(self, *names: str) -> None:
        """Compute these frames now, for when several later ones are made from them."""
        for name in names:
            self._made[name] = self[name].collect().lazy()

    def keep_only(self, name: str, *columns: str) -> None:
        """As `keep`, for a wide frame of which only these columns will be needed."""
        self._made[name] = self[name].select(columns).collect().lazy()

    def keep_some(self, name: str, *columns: str) -> None:
        """As `keep`, for the columns that are sure to be needed. The rest wait to be asked for."""
        parts = [self[name].select(columns).collect().lazy(), self[name].drop(columns)]
        self._made[name] = pl.concat(parts, how="horizontal")

    def rows(self, name: str, shape: type[T]) -> list[T]:
        """A frame as a list of dataclasses. Columns that the class lacks are left out."""
        return msgspec.convert(self[name].collect().to_dicts(), list[shape])
