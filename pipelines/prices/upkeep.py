"""Keeping prices current where no daemon runs: the refresh that a hook starts ends with this."""

from contextlib import suppress
from datetime import timedelta

from ...guards import state
from ...guards.payload import moment
from ...settings import epoch
from ...settings.config import load_config
from ...settings.daemon import running
from ...settings.errors import TokenOpsError

RETRY_SECONDS = 4 * 3600


def fetch_if_due() -> None:
    """The first call only starts the clock, as a new install comes with recent prices."""
    wanted, now = load_config().pricing.refresh, epoch.seconds()
    interval = (wanted.interval.timedelta or timedelta.max).total_seconds()
    if wanted.disabled or running():
        return
    with state.Editing("coach", "prices") as note:
        since = note["fetched_at"] = moment(note, "fetched_at") or now
        tried_at = moment(note, "tried_at") or 0
        if abs(now - since) < interval or abs(now - tried_at) < min(interval, RETRY_SECONDS):
            return
        note["tried_at"] = now
    from .refresh import SOURCES, refresh_rates

    with suppress(TokenOpsError):  # offline: the rates that are there stay in force
        refresh_rates(list(SOURCES), dry_run=False, actor="refresh")
        with state.Editing("coach", "prices") as note:
            note["fetched_at"] = now
