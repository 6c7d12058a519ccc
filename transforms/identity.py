"""Which of several copies of a row is the row."""

import polars as pl

# Each in turn, where the table has the column. The first row after sorting is kept.
PREFERENCES = {
    "reader_version": -pl.col("reader_version"),
    "output_tokens": -pl.col("output_tokens"),
    "outcome": pl.col("outcome").is_null(),
    "turn_id": pl.col("turn_id").is_null(),
    "source": pl.col("source") == "proxy",
    "purpose": pl.col("purpose") == "work",  # this and the next come to light in later lines
    "credential": pl.col("credential").is_null(),
    "partial": ~pl.col("partial"),
    "opened_at": pl.col("opened_at"),
    "time": pl.col("time"),
    "subagent_id": pl.col("subagent_id").is_not_null(),
    "result_bytes": pl.col("result_bytes"),  # an indented copy's are more
}
MOMENT = ["source", "session_id", "time"]
FIRST_SEEN = ("account", "machine", "repository", "remote")


def one_per_id(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row per id, at the earliest time that any copy gives it."""
    copied = rows[key].hash().is_duplicated()  # a clash of hashes only adds a row to compare
    if not copied.any():
        return rows
    # A copy with no mark of its own is in the session that went on longer.
    ended = rows.group_by("session_id").agg(ended=pl.col("time").max())
    order = [rank for column, rank in PREFERENCES.items() if column in rows.columns]
    kept = (
        rows.filter(copied)
        .join(ended, on="session_id", how="left", maintain_order="left")
        .sort(*order, "ended", "session_id", nulls_last=True, maintain_order=True)
        .with_columns(pl.col("time").min().over(key))
        .unique(key, keep="first", maintain_order=True)
        .drop("ended")
    )
    return pl.concat([rows.filter(~copied), kept])


def merged(
    stored: pl.DataFrame, fresh: pl.DataFrame, key: str, superseded: pl.Expr | None = None
) -> pl.DataFrame:
    """One row per id of both. What was true only at first ingest stays as it was stored.

    A newer reader may name a row otherwise, so its row replaces an older reader's of that moment.
    """
    if stored.is_empty():
        return one_per_id(fresh, key)
    kept = stored if superseded is None else stored.filter(~superseded)
    versions = pl.concat(
        rows.select("source", "reader_version").unique() for rows in (stored, fresh)
    )
    if versions.unique()["source"].is_duplicated().any():
        fresh = _as_first_seen(fresh, stored, MOMENT)
        moment, newest = [*MOMENT, "subagent_id"], pl.col("newest")
        renewed = fresh.group_by(moment).agg(newest=pl.max("reader_version"))
        kept = kept.join(renewed, on=moment, how="left", nulls_equal=True, maintain_order="left")
        kept = kept.filter(pl.col("reader_version") >= newest.fill_null(0)).drop("newest")
    return one_per_id(pl.concat([kept, _as_first_seen(fresh, stored, [key, "session_id"])]), key)


def _as_first_seen(fresh: pl.DataFrame, stored: pl.DataFrame, same: list[str]) -> pl.DataFrame:
    return fresh.update(stored.select(*same, *FIRST_SEEN).unique(same), on=same)
