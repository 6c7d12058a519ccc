"""The lake's commits and placements, this machine's and those synced from others."""

from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import polars as pl

from ...settings.clock import Window
from ...settings.config import load_config
from ...settings.thresholds.commits import NEXT_COMMIT, SYNCED_COMMIT
from ..lake.forgetting import unwanted
from ..lake.git_tables import GIT_SCHEMAS
from ..lake.layout import Lake, configured_lake
from ..lake.others import of_others
from ..lake.partitions import months_in, read, scan, upsert

if TYPE_CHECKING:
    from ..runner import Run

FOR_EVER = datetime.max.replace(tzinfo=UTC)


def kept_lake() -> Lake | None:
    """None with storage off, and in the demo, which has no lake."""
    lake = configured_lake()
    return lake if load_config().storage.enabled and lake.manifest() else None


def stored_rows(lake: Lake | None, table: str, window: Window) -> pl.DataFrame:
    if not lake:
        return pl.DataFrame(schema=GIT_SCHEMAS[table])
    return read(lake, table, months_in(lake, table, window))


def known_authors(lake: Lake | None) -> pl.Series:
    """An address that was yours once, in any repository, is yours."""
    if not lake:
        return pl.Series(dtype=pl.String)
    with ExitStack() as handles:
        commits = scan(lake, "commits", lake.months("commits"), handles)
        return commits.filter("yours").select("author").unique().collect().to_series()


def with_synced(
    lake: Lake, commits: pl.DataFrame, placements: pl.DataFrame, window: Window
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Other machines place their own turns. A commit that two machines have is one commit."""
    placed = of_others(lake, "placements", window)
    since = placed.select(pl.min("time")).item() or window.until
    theirs = of_others(lake, "commits", Window(since - NEXT_COMMIT, FOR_EVER))
    theirs = theirs.filter(pl.col("change").is_in(placed["change"].implode()))
    first_named = pl.concat([commits, theirs]).unique("hash", keep="first")
    names = theirs.join(first_named.select("hash", named="change"), on="hash")
    names = names.filter(pl.col("change") != pl.col("named")).sort("named")
    names = names.unique("change", keep="first")
    renamed = pl.col("change").replace(names["change"], names["named"])
    new = theirs.join(commits, on="hash", how="anti", maintain_order="left")
    new = new.unique("hash", keep="first").with_columns(renamed, source=pl.lit(SYNCED_COMMIT))
    placements = pl.concat([placements, placed.with_columns(renamed)])
    return pl.concat([commits, new]), placements.unique("placement_id", keep="first")


def keep_placements(run: "Run") -> None:
    """Store what is new or better. The run must reach far enough ahead to see the evidence."""
    if not (lake := kept_lake()):
        return
    known = run["placements"].select("change", "basis", turn_id="placement_id")
    placed = (
        run["turn_commits"]
        .join(known, on=["turn_id", "change", "basis"], how="anti")
        .join(run["turns"].select("turn_id", "time", "source", "directory"), on="turn_id")
        .rename({"turn_id": "placement_id"})
        .select(GIT_SCHEMAS["placements"].names())
    )
    authors = run["agent_commits"].filter("vouches").select("hash")
    vouched = run["commits"].filter(~pl.col("yours")).join(authors, on="hash", how="semi")
    placed, vouched = pl.collect_all([placed, vouched.with_columns(yours=True)])
    if len(placed) or len(vouched):
        with writing(lake) as free:
            if free:
                store_rows(lake, "commits", vouched)
                store_rows(lake, "placements", placed)


@contextmanager
def writing(lake: Lake) -> Generator[bool]:
    """A busy lake or a full disk only puts the storing off: the answer is already in memory."""
    with ExitStack() as held, suppress(OSError):
        try:
            free = held.enter_context(lake.lock(wait=False))
        except OSError:
            free = False
        yield free


def store_rows(lake: Lake, table: str, rows: pl.DataFrame) -> None:
    upsert(lake, table, rows.filter(~unwanted(table, lake.begin())), None)
