"""Which of several copies of a row is the row."""

from datetime import timedelta

import polars as pl

PROXIED = pl.col("source") == "proxy"
# Each in turn, where the table has the column. The first row after sorting is kept.
PREFERENCES = {
    "source": PROXIED,
    "reader_version": -pl.col("reader_version"),
    "polled_at": -pl.col("polled_at").to_physical(),  # a vendor's open bucket grows
    "output_tokens": -pl.col("output_tokens"),
    "outcome": pl.col("outcome").is_null(),
    "turn_id": pl.col("turn_id").is_null(),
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
COUNTS = ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
# Claude Code logs a side call under the id of its request.
VENDORS_ID = pl.when(~pl.col("response_id").str.starts_with("req_")).then("response_id")
TWIN_MS = 60_000
TWIN_REACH = timedelta(hours=1)  # how far into the next month a turn's twin is looked for
SNAPSHOT = r"[-@]20\d\d(\d{4}|-\d\d-\d\d)$"  # a vendor answers with the date of its model


def one_per_id(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """One row per id, at the earliest time that any copy gives it."""
    if key == "turn_id" and "proxy" in rows["source"]:
        rows = _named_as_in_transcripts(rows)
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
    return pl.concat([rows.filter(~copied), _as_measured(kept, rows.filter(copied))])


def across_machines(rows: pl.LazyFrame, key: str) -> pl.LazyFrame:
    """One row per id of several machines' rows. Only sessions with a copy are read in full."""
    copied = pl.col(key).hash().is_duplicated()
    columns = (pl.col("session_id").filter(copied).unique().implode(), PROXIED.any())
    sessions, proxied = rows.select(columns).collect().row(0)
    if proxied and key == "turn_id":  # its copies may have other ids
        return one_per_id(rows.collect(), key).lazy()
    if not sessions:
        return rows
    shared = pl.col("session_id").is_in(sessions)
    return pl.concat([rows.filter(~shared), one_per_id(rows.filter(shared).collect(), key).lazy()])


def not_from(machines: list[str]) -> pl.Expr:
    """Whether a row is this machine's. A copy is one machine's, the same wherever it is asked."""
    return ~pl.col("machine").is_in(pl.Series(machines, dtype=pl.String).implode())


def earliest_times(turns: pl.LazyFrame) -> pl.LazyFrame:
    """One row per turn whose copies lie in different months, with the first of their times."""
    first, last = pl.col("time").dt.truncate("1mo"), pl.col("last").dt.truncate("1mo")
    return (
        turns.filter(pl.col("turn_id").hash().is_duplicated())
        .group_by("turn_id")
        .agg(pl.min("time"), last=pl.max("time"))
        .filter(first != last)
        .select("turn_id", "time")
        .sort("turn_id")
    )


def _named_as_in_transcripts(turns: pl.DataFrame) -> pl.DataFrame:
    """Some transcripts keep no response id. There the same counts at the same time are one turn."""
    logged = turns.filter(~PROXIED).select(
        *COUNTS, twin="turn_id", at="time", agent="harness", known=VENDORS_ID
    )
    known, apart = pl.col("known"), (pl.col("time") - pl.col("at")).abs()
    alike = (
        turns.filter(PROXIED)
        .join(logged, left_on="turn_id", right_on="twin", how="anti")
        .select("turn_id", "response_id", "time", "latency_ms", "harness", *COUNTS)
        .join(logged, on=COUNTS)
        .with_columns(known.max().over("twin"))  # a copy read again has forgotten its match
        .filter(
            known.is_null() | (known == pl.col("response_id")),
            (pl.col("harness") == "api") | (pl.col("harness") == pl.col("agent")),
            apart.dt.total_milliseconds() <= pl.col("latency_ms") + TWIN_MS,
        )
        .sort(known.is_null(), apart, "turn_id", "twin")
    )
    while alike.height:  # equal requests made at once are all nearest to one, so it takes rounds
        twins = alike.filter(pl.col("turn_id", "twin").is_first_distinct().pipe(pl.all_horizontal))
        turns = turns.with_columns(pl.col("turn_id").replace(twins["turn_id"], twins["twin"]))
        alike = alike.join(twins, on="turn_id", how="anti", maintain_order="left")
        alike = alike.join(twins, on="twin", how="anti", maintain_order="left")
    return turns


def _as_measured(rows: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    """A transcript's turn takes what only the proxy saw, from its copy or from an earlier merge."""
    if "latency_ms" not in rows.columns or copies["latency_ms"].null_count() == copies.height:
        return rows
    filled = ("latency_ms", "execution_id", "workflow_id")
    grown = ("output_tokens", "reasoning_tokens")
    # After a route, a transcript may name the model that was asked for.
    own, served = (pl.col(name).str.replace(SNAPSHOT, "") for name in ("model", "model_seen"))
    seen = (
        copies.drop_nulls("latency_ms")
        .group_by("turn_id")
        .agg(
            pl.col(*filled, "model").drop_nulls().first(),
            pl.col(grown).filter(PROXIED).max(),
            VENDORS_ID.drop_nulls().first(),
        )
    )
    return (
        rows.join(seen, on="turn_id", how="left", suffix="_seen", maintain_order="left")
        .with_columns(
            *(pl.coalesce(name, f"{name}_seen") for name in filled),
            *(pl.max_horizontal(name, f"{name}_seen") for name in grown),
            pl.coalesce(VENDORS_ID, "response_id_seen", "response_id"),
            model=pl.when(own != served).then("model_seen").otherwise("model"),
        )
        .select(rows.columns)
    )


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
        fresh = _as_measured(_as_first_seen(fresh, stored, MOMENT), stored)
        moment, newest = [*MOMENT, "subagent_id"], pl.col("newest")
        renewed = fresh.group_by(moment).agg(newest=pl.max("reader_version"))
        kept = kept.join(renewed, on=moment, how="left", nulls_equal=True, maintain_order="left")
        kept = kept.filter(pl.col("reader_version") >= newest.fill_null(0)).drop("newest")
    fresh = _as_first_seen(fresh, stored, [key, "session_id", "source"])
    return one_per_id(pl.concat([kept, fresh]), key)


def _as_first_seen(fresh: pl.DataFrame, stored: pl.DataFrame, same: list[str]) -> pl.DataFrame:
    return fresh.update(stored.select(*same, *FIRST_SEEN).unique(same), on=same)
