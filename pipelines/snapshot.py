"""Compile the config into the snapshot that guards read."""

import os
from bisect import bisect_left
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from ..settings import epoch, kept_rules, notes, periods, places, snapshot
from ..settings.config import Config, load_config
from ..settings.epoch import DAY
from ..settings.errors import TokenOpsError
from ..settings.sections import boundaries
from ..settings.sections.coach import for_hooks
from .exchange import exchange_rate
from .offers import routing

LONGEST_WINDOW = 62 * DAY


def write_snapshot() -> dict[str, Any]:
    """It uses no network. A config that does not load gives the defaults, marked as such."""
    path, now = snapshot.path(), int(epoch.seconds())  # first, in case the config changes meanwhile
    try:
        config, broken = load_config(), False
    except TokenOpsError:
        config, broken = Config(), True
    rate, _ = exchange_rate(replace(config.money, fetch_rate=False))
    compiled: dict[str, Any] = {
        "made_at": now,
        "broken": broken,
        "enabled": config.statusline.enabled,
        "storing": config.storage.enabled,
        "refreshing": config.storage.refreshes,
        "coach": for_hooks(config.coach, config.coaching),
        "boundaries": boundaries.compiled(config.boundaries, config.budgets),
        "routing": routing(config),
        "fmt": to_builtins(config.optimizer.command_fmt),
        "currency": rate.code if rate.per_usd else "USD",
        "per_usd": rate.per_usd or 1,
        "offsets": _offsets(config.timezone, now) if config.timezone else [],
    }
    if not broken:
        kept_rules.keep(compiled["boundaries"])
    with suppress(OSError):  # guards then compile it each time
        notes.write(path, compiled, snapshot.KEPT)
    return compiled


def renew_snapshot() -> None:
    """The status line never downloads, so `refresh` keeps its exchange rate current."""
    if os.path.isdir(places.data("statusline")):
        exchange_rate(load_config().money)
        write_snapshot()


def _offsets(name: str, now: int) -> list[tuple[int, int]]:
    """The zone's seconds ahead of UTC, each with the time from which it holds."""
    zone = periods.zone(name)

    def offset(at: int) -> int:
        return (datetime.fromtimestamp(at, zone).utcoffset() or timedelta()) // timedelta(seconds=1)

    start = now - snapshot.GOOD_FOR_SECONDS
    found = [(0, offset(start))]
    for day in range(start, now + snapshot.GOOD_FOR_SECONDS + LONGEST_WINDOW, DAY):
        if (after := offset(day + DAY)) != found[-1][1]:
            second = bisect_left(range(day, day + DAY), True, key=lambda at: offset(at) == after)
            found.append((day + second, after))
    return found
