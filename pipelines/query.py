"""One read-only SQL statement over a run's tables and stages."""

import difflib
import re
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property
from typing import Any

import duckdb
import polars as pl

from ..settings.errors import TokenOpsError, UsageError
from .query_reach import reach_of
from .readers.rows import TABLES
from .runner import Run, needs, stages

SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # or a query could name this module's variables
    "temp_directory": "",  # or a large sort would spill into the working directory
}
READS = re.compile(r"(?i)select|from|with|(un)?pivot\w*|desc(ribe)?|summarize|show|values|table")
LISTS_VIEWS = re.compile(
    r"\b(show|describe)(\s+all|\s+tables|\W*$)|\b(information_schema|duckdb_|pg_|sqlite_)"
)
CLOCKS = {
    "now": "TIMESTAMPTZ",
    "get_current_timestamp": "TIMESTAMPTZ",
    "current_localtimestamp": "TIMESTAMP",
    "current_date": "DATE",
    "today": "DATE",
}
READ_ONLY = "Give one SELECT, PIVOT, DESCRIBE, SUMMARIZE or SHOW TABLES."
Frames = Callable[[str], pl.LazyFrame]


class Rows:
    """A finished query. Making Python values is the slow part, so it waits until they are read."""

    def __init__(self, relation: duckdb.DuckDBPyRelation) -> None:
        self.columns: list[str] = relation.columns
        self._held = relation.materialize()
        self.count = len(self._held)

    def first(self, count: int) -> list[tuple[Any, ...]]:
        with _explained():
            return self._held.limit(count).fetchall()


class _View:
    """A frame for DuckDB, computed at its first scan. DESCRIBE needs only the schema."""

    def __init__(self, name: str, schema: pl.Schema, frames: Frames) -> None:
        self._name, self._schema, self._frames = name, schema, frames

    @cached_property
    def _rows(self) -> pl.DataFrame:
        return self._frames(self._name).select(self._schema.names()).collect()

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__()


def view_names() -> list[str]:
    return [*TABLES, *sorted(stages())]


def run_query(query: str, run: Run, zone: str, now: datetime) -> Rows:
    with _explained(query):
        database = _sealed_database(zone, now)
        _refuse_all_but_reads(database, query)
        outlines = _stepwise(run, lambda frame: pl.LazyFrame(schema=frame.collect_schema()))
        frames = _stepwise(run, lambda frame: frame.collect().lazy())
        views, by_name = reach_of(database, query)
        if views is None or not views <= TABLES.keys():  # only then are the stages loaded
            views = _mentioned(query)
        schemas = {name: outlines(name).collect_schema() for name in views}
        for name, schema in schemas.items():
            database.register(name, _View(name, schema, frames))
        if by_name:
            _ = database.sql(
                query
            ).columns  # fails on a misspelling while all columns can be offered
            for name, schema in schemas.items():
                database.register(name, _View(name, _named_in(query, schema), frames))
        return _interruptibly(database, query)


def _named_in(query: str, schema: pl.Schema) -> pl.Schema:
    """The first column always stays, as a frame with none has no rows to count."""
    text, first = query.lower(), schema.names()[0]
    return pl.Schema({k: dtype for k, dtype in schema.items() if k == first or k.lower() in text})


def _stepwise(run: Run, settle: Callable[[pl.LazyFrame], pl.LazyFrame]) -> Frames:
    """The run's frames, where a stage that is made from several others is settled before use.

    A lazy plan holds a copy of a stage for every use of it, so it multiplies at each such stage.
    The rest stay lazy, and read only the columns that are wanted of them.
    """

    @cache
    def frame(name: str) -> Any:
        if name in TABLES or name not in (known := stages()):
            return run[name]
        given = {need: frame(need) for need in needs(known[name])}
        made = run.varied(**given)[name]
        return settle(made) if len(given.keys() & known.keys()) > 1 else made

    return frame


def _interruptibly(database: duckdb.DuckDBPyConnection, query: str) -> Rows:
    """In a thread, since DuckDB does not notice Ctrl-C while it finds a PIVOT's columns."""
    with ThreadPoolExecutor(1) as pool:
        rows = pool.submit(lambda: Rows(database.sql(query)))
        try:
            while not rows.done():  # once Polars is loaded, no signal ends a wait with no timeout
                wait([rows], timeout=0.05)
            return rows.result()
        finally:
            while not rows.done():  # one interrupt can fall between two of the query's steps
                database.interrupt()
                wait([rows], timeout=0.05)


def _sealed_database(zone: str, now: datetime) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config=SEALED)
    database.execute("SET TimeZone = ?", [zone])
    for name, kind in CLOCKS.items():  # DuckDB's own would not follow TOKENOPS_NOW
        database.execute(f"CREATE MACRO {name}() AS TIMESTAMPTZ '{now.isoformat()}'::{kind}")
    database.execute("SET enable_progress_bar = false")
    # Without external access DuckDB still lets a query write a file named `:memory:`.
    database.execute("SET disabled_filesystems = 'LocalFileSystem'")
    database.execute("SET lock_configuration = true")
    return database


def _refuse_all_but_reads(database: duckdb.DuckDBPyConnection, query: str) -> None:
    if re.search("[\0\ud800-\udfff]", query):
        raise UsageError("The query holds bytes that are not text. Give it in UTF-8.")
    statements = database.extract_statements(query)
    if len(statements) != 1:
        raise UsageError(f"The query holds {len(statements) or 'no'} statements. {READ_ONLY}")
    start = next(at for at, kind in duckdb.tokenize(query) if kind.name == "keyword")
    word = re.split(rb"\W", query.encode()[start:])[0].decode()
    # A PIVOT is several statements inside, and so is a CREATE with a PIVOT in it.
    if statements[0].type.name not in ("SELECT", "MULTI") or not READS.fullmatch(word):
        raise UsageError(f"This {word.upper()} is refused: `sql` only reads. {READ_ONLY}")


def _mentioned(query: str) -> list[str]:
    words = set(re.findall(r"\w+", text := query.lower()))
    return [name for name in view_names() if name in words or LISTS_VIEWS.search(text)]


@contextmanager
def _explained(query: str = "") -> Generator[None]:
    try:
        yield
    except duckdb.PermissionException:
        raise UsageError(
            f"`sql` reads only its views: no file, network or extension.\n{_views()}"
        ) from None
    except duckdb.OutOfMemoryException:
        raise TokenOpsError(
            "The query ran out of memory. Narrow it with --since, WHERE or LIMIT."
        ) from None
    except RuntimeError as error:  # how DuckDB reports Ctrl-C
        raise KeyboardInterrupt() if str(error) == "Query interrupted" else error from None
    except duckdb.ProgrammingError as error:
        raise UsageError(_advice(error, query)) from None
    except (duckdb.Error, OverflowError) as error:
        raise TokenOpsError(str(error)) from None


def _advice(error: duckdb.Error, query: str) -> str:
    if missing := re.search(r"Table with name (.+) does not exist", str(error)):
        close = difflib.get_close_matches(missing[1].lower(), view_names(), 1)
        guess = f" Did you mean {close[0]}?" if close else ""
        return f"There is no view named {missing[1]}.{guess}\n{_views()}"
    if "extension" in str(error) and isinstance(error, duckdb.CatalogException):
        return f"{str(error).splitlines()[0]} `sql` loads no extension."
    return str(error)


def _views() -> str:
    return f"Views: {', '.join(TABLES)}, and each stage that `tokenops pipeline` lists."
