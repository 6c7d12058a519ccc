"""What the daemon does on a schedule. Stages that are stored are `JOBS`, which `refresh` runs."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from ..guards.boundaries.policy import remote_role
from ..pipelines.lake.layout import Lake
from ..settings import org_rules
from ..settings.config import Config


class Task(NamedTuple):
    name: str
    # `module.function` in this folder: async, and given the `Answers`. If it returns a time, it
    # rests until then, unless the sources, the lake or the settings change first.
    target: str
    every: Callable[[Config], timedelta | None]  # None while it is switched off


def _refreshes(config: Config) -> timedelta | None:
    return config.watch.interval.timedelta if config.storage.refreshes else None


def _syncs(config: Config) -> timedelta | None:
    wanted = config.storage.enabled and Lake(config.storage.folder).sync_state.exists()
    return config.storage.sync_interval.timedelta if wanted else None


def _prices(config: Config) -> timedelta | None:
    return None if config.pricing.refresh.disabled else config.pricing.refresh.interval.timedelta


def _alerts(config: Config) -> timedelta | None:
    return timedelta(minutes=1) if config.alerts.enabled else None


def _figures(config: Config) -> timedelta | None:
    return timedelta(minutes=1) if config.needs_figures else None


def _uploads(config: Config) -> timedelta | None:
    return config.team.interval.timedelta if config.team.enabled and config.team.joined else None


def _org_rules(config: Config) -> timedelta | None:
    return timedelta(minutes=5) if config.team.joined else None


def _approvals(config: Config) -> timedelta | None:
    asking = config.team.joined and any(map(remote_role, org_rules.held().rules))
    return timedelta(seconds=30) if asking else None


TASKS: list[Task] = [
    Task("refresh", "chores.refresh", _refreshes),
    Task("lake sync", "chores.lake_sync", _syncs),
    Task("alerts", "alerts.check", _alerts),
    Task("opencode plugin", "chores.opencode_plugin", lambda _: timedelta(days=1)),
    Task("boundary figures", "chores.boundary_figures", _figures),
    Task("otel", "otel.push", lambda config: config.otel.every),
    Task("team upload", "chores.team_upload", _uploads),
    Task("team boundaries", "chores.team_boundaries", _org_rules),
    Task("team approvals", "chores.team_approvals", _approvals),
    Task("vendors", "chores.vendors", lambda _: timedelta(minutes=1)),
    Task("prices", "chores.prices", _prices),
]
