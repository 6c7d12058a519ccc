"""`lake forget`: count what would go, ask, and delete it here and where it was synced to."""

import os
from collections.abc import Callable

from ...pipelines.lake import forgetting
from ...pipelines.lake.refresh import refresh, writable_lake
from ...pipelines.lake.sync.exchange import withdraw_forgotten
from ...settings.periods import start_of
from ..words import row_counts
from .upkeep import Upkeep


def forget(
    before: str | None, repo: str | None, confirm: Callable[[str], None], *, actor: str
) -> Upkeep:
    """`confirm` is told what will go, and raises to keep it."""
    folder = os.path.abspath(os.path.expanduser(repo)) if repo else None
    wish = forgetting.Wish(start_of("--before", before) if before else None, folder)
    refresh()  # so that the count is of all that will go
    doomed = row_counts(forgetting.would_forget(writable_lake(), wish))
    if not doomed:
        return Upkeep()
    confirm(f"This deletes {doomed} for good. Transcripts are not touched.")
    removed = forgetting.forget(writable_lake(), wish, actor=actor)
    return Upkeep(removed=removed, warnings=withdraw_forgotten())
