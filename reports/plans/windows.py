"""How each of a plan's windows filled, instance by instance."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from ...transforms.plans.windows import WINDOW
from ..answer import Context
from .window_words import label
from .windows_options import WindowsOptions


@dataclass(frozen=True, slots=True)
class Point:
    time: datetime
    gone_percent: float  # of the window, which is also what an even pace would have used
    used_percent: float


@dataclass(frozen=True, slots=True)
class Instance:
    opened_at: datetime | None
    ended_at: datetime | None  # or when it will
    ended: bool
    peak_percent: float
    points: list[Point]


@dataclass(frozen=True, slots=True)
class History:
    provider: str
    account: str | None
    seat: str  # for people: with the start of the account's id, where a provider has several
    name: str
    state: Literal["open", "used_up", "reset"]  # this and the next four are of the last instance
    used_percent: float | None
    opened_at: datetime | None
    resets_at: datetime | None
    runs_out_at: datetime | None
    instances: list[Instance]


@dataclass(frozen=True, slots=True)
class PlanWindows:
    now: datetime
    windows: list[History]
    warnings: list[str]
    demo: bool


def build(options: WindowsOptions, context: Context) -> PlanWindows:
    run = context.run
    run.keep("window_readings", "window_instances")
    curves = run["window_curves"].collect().rows_by_key("instance", named=True)
    instances = run["window_instances"].collect().rows_by_key(WINDOW, named=True)
    windows = run["window_pace"].sort(WINDOW).collect().to_dicts()
    for row in windows:
        accounts = {other["account"] for other in windows if other["provider"] == row["provider"]}
        row["seat"] = label(row["provider"], row["account"] if len(accounts) > 1 else None)
        row["instances"] = [
            each | {"points": curves.get(each["instance"], [])}
            for each in instances[tuple(row[key] for key in WINDOW)][-options.last :]
        ]
    histories = msgspec.convert(windows, list[History])
    return PlanWindows(run["now"], histories, context.warnings, context.demo)
