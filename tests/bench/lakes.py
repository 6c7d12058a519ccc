"""Made-up lakes of any size, and what DuckDB says they add up to."""

import json
from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import polars as pl

from tokenops.pipelines.frames import TIME, schema

END = datetime(2027, 1, 3, 12, tzinfo=UTC)
DAYS, SESSION_TURNS = 20, 100
# Dollars for a million input, output, cache-read and cache-write tokens, from the maker's list.
PRICES = {
    "claude-opus-4-6": (5, 25, 0.5, 6.25),
    "claude-sonnet-4-6": (3, 15, 0.3, 3.75),
    "claude-haiku-4-5": (1, 5, 0.1, 1.25),
    "home-grown": None,
}
TOKENS = {
    "input_tokens": 2_000,
    "output_tokens": 4_000,
    "cache_read_tokens": 150_000,
    "cache_write_tokens": 8_000,
}
SAME = {"harness": "claude-code", "source": "claude-code-jsonl", "reader_version": 1}
SAME |= {"tier": "standard", "purpose": "work", "partial": False, "file_id": "f", "branch": "main"}
SAME |= dict.fromkeys(("cache_write_1h_tokens", "reasoning_tokens", "web_searches"), 0)


def turns_of(seed, count):
    """Sessions of a hundred turns, half a minute apart."""
    rng, row = np.random.default_rng(seed), np.arange(count)
    session, first = row // SESSION_TURNS, int((END - timedelta(DAYS)).timestamp() * 1000)
    sessions = count // SESSION_TURNS + 1
    opened = first + np.sort(rng.integers(0, (DAYS - 1) * 86_400_000, sessions))[session]
    drawn = {name: rng.integers(1, most, count) for name, most in TOKENS.items()}
    drawn |= {"opened_at": opened, "time": opened + row % SESSION_TURNS * 30_000}
    ids = pl.DataFrame({"id": rng.integers(2**62, 2**63, count)}).select(
        pl.format(f"msg_{seed}_{{}}", "id")
    )

    def by_session(names, choices):
        return pl.Series(names).gather(choices[session])

    rows = pl.DataFrame(drawn).with_columns(
        pl.col("opened_at", "time").cast(TIME),
        turn_id=ids.to_series(),
        session_id=by_session([f"s{seed}-{n}" for n in range(sessions)], np.arange(sessions)),
        model=by_session(list(PRICES), rng.integers(0, len(PRICES), sessions)),
        directory=by_session([f"/work/p{n}" for n in range(6)], rng.integers(0, 6, sessions)),
        machine=pl.lit(f"{seed:012x}"),
        account=pl.lit(f"a{seed}"),
    )
    return rows.select(
        (pl.col(name) if name in rows else pl.lit(SAME.get(name), kind)).cast(kind).alias(name)
        for name, kind in schema("turns").items()
    )


def write_lake(root, machine="0" * 12, **tables):
    for table, rows in tables.items():
        month = pl.col("time").dt.date().dt.month_start()
        months = rows.with_columns(month=month).partition_by(
            "month", as_dict=True, include_key=False
        )
        for (first,), part in months.items():
            (folder := root / table / f"month={first:%Y-%m}").mkdir(parents=True)
            part.write_parquet(folder / "rows.parquet", compression="snappy")
    root.mkdir(parents=True, exist_ok=True)
    (root / "lake.json").write_text(json.dumps({"format": 1, "machine": machine, "key": "AAAA"}))
    return root


def by_duckdb(pattern, key="model", source="turns"):
    """Each key's turns, four counts of tokens, and dollars. `source` may narrow `turns`."""
    cases = " ".join(
        f"WHEN '{model}' THEN "
        + " + ".join(f"{name} * {rate}::DOUBLE" for name, rate in zip(TOKENS, rates, strict=True))
        for model, rates in PRICES.items()
        if rates
    )
    query = f"""
        WITH turns AS (FROM read_parquet('{pattern}/turns/*/rows.parquet'))
        SELECT {key}, count(*), {", ".join(f"sum({name})" for name in TOKENS)},
            sum(CASE model {cases} END) / 1e6
        FROM {source} GROUP BY 1"""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        return {key: figures for key, *figures in database.execute(query).fetchall()}


def by_key(report):
    """The same figures from the JSON of `spend`."""
    names = ("turns", *TOKENS, "api_equivalent_usd")
    return {row["key"]: [row[name] for name in names] for row in report["rows"]}


def same(ours, theirs):
    """Counts exactly, and dollars to what the order of adding floats allows."""
    return ours.keys() == theirs.keys() and all(
        counts == theirs[key][:-1]
        and (usd == (other := theirs[key][-1]) or abs(usd - other) <= 1e-9 * other)
        for key, (*counts, usd) in ours.items()
    )
