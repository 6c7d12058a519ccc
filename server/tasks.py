"""What the daemon does on a schedule. Stages that are stored are `JOBS`, which `refresh` runs."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from ..settings.config import Config


class Task(NamedTuple):
    name: str
    target: str  # `module.function` in this folder: async, and given the `Answers`
    every: Callable[[Config], timedelta | None]  # None while it is switched off


def _refreshes(config: Config) -> timedelta | None:
    wanted = config.storage.enabled and config.storage.background_refresh
    return config.watch.interval.timedelta if wanted else None


def _prices(config: Config) -> timedelta | None:
    return None if config.pricing.refresh.disabled else config.pricing.refresh.interval.timedelta


TASKS: list[Task] = [
    Task("refresh", "chores.refresh", _refreshes),
    Task("prices", "chores.prices", _prices),
]
