"""The only ways a row leaves the lake: `retention`, and `lake forget`."""

import os
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import polars as pl

from ...guards.fmt import recovery
from ...settings import clock, spool
from ...settings.config import load_config
from ...settings.values import Duration
from ..readers.rows import LAKE_TABLES, millis
from ..results import drop_results
from .cursors import Cursors
from .layout import Lake, Manifest, new_manifest
from .partitions import count, delete, naming_damage
from .refresh import start_in_background


class Wish(NamedTuple):
    before: datetime | None
    folder: str | None

    @property
    def outputs_before(self) -> float | None:
        """`fmt` does not store where it ran, so forgetting a folder takes all its output."""
        return self.before.timestamp() if self.before else None


def unwanted(table: str, manifest: Manifest) -> pl.Expr:
    """Rows to remove, and to keep out when their transcript is read again."""
    retention = load_config().retention
    rule = "turns" if table == "placements" else table  # a placement goes with its turn
    kept = next((keep for name, keep in retention.keep.items() if name == rule), None)
    by_source = {source: _cutoff(keep) for source, keep in retention.keep_by_source.items()}
    cutoff = pl.lit(_cutoff(kept))
    if by_source:
        cutoff = pl.col("source").replace_strict(by_source, default=cutoff, return_dtype=pl.Int64)
    if table != "events":
        return _before(cutoff) | _forgotten(manifest, pl.col("repository"))
    named = pl.col("detail").str.json_path_match("$.repository")
    # The audit log outlives `forget`, which is itself audited.
    return _before(cutoff) | (pl.col("actor").is_null() & _forgotten(manifest, named))


def _cutoff(keep: Duration | None) -> int:
    span = keep.timedelta if keep else None
    return millis(clock.no_later_than_real() - span) if span else 0


def _forgotten(manifest: Manifest, repository: pl.Expr) -> pl.Expr:
    rows = _before(manifest.forgotten_before)
    for path, at in manifest.forgotten_repositories.items():
        inside = (pl.col("directory") + os.sep).str.starts_with(path.rstrip(os.sep) + os.sep)
        rows |= ((repository == path) | inside).fill_null(False) & _before(at)
    return rows


def _before(at: int | pl.Expr) -> pl.Expr:
    return pl.col("time").cast(pl.Int64) < at


def prune(lake: Lake, manifest: Manifest) -> dict[str, int]:
    return _in_each_table(delete, lake, manifest)


def _in_each_table(
    do: Callable[[Lake, str, pl.Expr], int], lake: Lake, manifest: Manifest
) -> dict[str, int]:
    """With the unwanted rows, this machine's and those taken in from others."""
    lakes = (lake, *lake.others().values())
    return {
        table: sum(do(each, table, unwanted(table, manifest)) for each in lakes)
        for table in LAKE_TABLES
    }


def _widened(manifest: Manifest, wish: Wish) -> Manifest:
    if wish.before:
        manifest.forgotten_before = max(manifest.forgotten_before, millis(wish.before))
    if wish.folder:  # a repository is stored by its real path, a directory as the agent saw it
        spellings = (wish.folder, os.path.realpath(wish.folder))
        manifest.forgotten_repositories |= dict.fromkeys(spellings, millis(clock.now()))
    return manifest


def would_forget(lake: Lake, wish: Wish) -> dict[str, int]:
    manifest = _widened(lake.manifest() or new_manifest(), wish)
    with naming_damage(lake):
        rows = _in_each_table(count, lake, manifest)
    return rows | _outputs(wish)


def _outputs(wish: Wish) -> dict[str, int]:
    found = len(recovery.older_than(wish.outputs_before))
    return {"command outputs": found} if found else {}


def forget(lake: Lake, wish: Wish, actor: str) -> dict[str, int]:
    """The wish is saved first, so that a kill leaves it for the next refresh to carry out."""
    with lake.lock(), naming_damage(lake):
        cursors, manifest = Cursors.load(lake), _widened(lake.begin(), wish)
        lake.save(manifest)
        removed = prune(lake, manifest) | _outputs(wish)
        recovery.erase(wish.outputs_before)
        cursors.save(lake)
        lake.git_cursors.unlink(missing_ok=True)  # they name repositories
    drop_results(lake)
    start_in_background()  # to make them again from what is left
    target = f"before {wish.before.isoformat()}" if wish.before else str(wish.folder)
    spool.record_event("lake_forget", target, actor, rows=sum(removed.values()))
    return removed
