"""How much of the input came from the vendors' caches."""

from dataclasses import dataclass

from ...settings.clock import Window
from ..answer import Context
from ..options import WeekOptions
from ..usage import Usage


@dataclass(frozen=True, slots=True)
class Cached(Usage):
    hit_percent: float | None  # cache reads over all input; None with no input


@dataclass(frozen=True, slots=True)
class ModelCached(Cached):
    harness: str
    model: str | None


@dataclass(frozen=True, slots=True)
class CacheStats:
    window: Window
    total: Cached
    models: list[ModelCached]
    warnings: list[str]


def build(options: WeekOptions, context: Context) -> CacheStats:
    run = context.run
    total, models = run.rows("cache_total", Cached)[0], run.rows("cache_by_model", ModelCached)
    return CacheStats(run.window, total, models, context.warnings)
