"""The agents' replies as counts of words, read from the transcripts when asked for."""

import os
import re
from functools import cache

import polars as pl

from ..settings import clock
from ..settings.thresholds.story import ARTICLES, FILLERS, SMALL_WORDS
from ..transforms.identity import one_per_id
from .discovery import File, find_files
from .frames import TIME
from .readers.registry import configured_agents
from .readers.rows import Rows, Scope, millis
from .rereading import read_again

COLUMNS = [
    *((name, pl.String) for name in ("reply_id", "harness", "session_id", "prose")),
    *((name, pl.Int64) for name in ("time", "opened_at", "chars", "code_chars")),
]
# A fence closes with at least as many marks as opened it, or runs to the end.
FENCED = r"(?ms)^[ \t]*(`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^[ \t]*\1[`~]*[ \t\r]*$|\Z)"
SUBAGENTS = f"{os.sep}subagents{os.sep}"
WORD = r"\p{L}[\p{L}\p{M}'’]*"


def replies(window: clock.Window) -> pl.LazyFrame:
    """One row per reply in the window, and one with no id for each session that is still there.

    Nothing is read until the frame is collected, as listing `sql`'s views must stay quick.
    """
    schema = _counted(pl.DataFrame(schema=COLUMNS)).schema
    return pl.defer(cache(lambda: _all_replies(window)), schema=schema)


def _all_replies(window: clock.Window) -> pl.DataFrame:
    span = range(millis(window.since), millis(window.until))
    oldest = clock.oldest_mtime_ns(window.since)
    found: list[tuple[object, ...]] = []
    sessions: set[str] = set()
    for file in find_files(configured_agents())[0]:
        if file.changed_ns < oldest or SUBAGENTS in file.path.removeprefix(file.root):
            continue
        scopes, said = _read(file, span)
        sessions.update(scope.session_id for scope in scopes)
        for reply_id, (at, number, parts) in said.items():
            if not (scope := scopes[number]).subagent_id:  # which answers its parent, not a person
                text = "\n".join(parts)
                prose = re.sub(FENCED, "", text) if "```" in text or "~~~" in text else text
                who = (reply_id, file.harness, scope.session_id)
                found.append((*who, prose, at, scope.opened_at, len(text), len(text) - len(prose)))
    counts = _counted(one_per_id(pl.DataFrame(found, COLUMNS, orient="row"), "reply_id"))
    met = pl.DataFrame({"session_id": list(sessions)}, {"session_id": pl.String})
    return pl.concat([counts, met], how="diagonal")


def _read(file: File, span: range) -> tuple[list[Scope], dict[str, tuple[int, int, list[str]]]]:
    said: dict[str, tuple[int, int, list[str]]] = {}

    def take(reply_id: str, at: int, scope: int, text: str) -> None:
        """A reply may come in several blocks, and a block again as it grows."""
        if at in span and (text := text.strip()):
            parts = said.setdefault(reply_id, (at, scope, []))[2]
            if not any(part.startswith(text) for part in parts):
                parts[:] = [*(part for part in parts if not text.startswith(part)), text]

    # Claude Code's reader finds replies by a byte search. The others meet them among the activity.
    rows = Rows(activity=file.harness != "claude-code", key=b"", since=span.start)
    rows.on_reply = take
    read_again(file, rows)
    return [Scope(*origin, *rest) for origin, *rest in rows.scopes], said


def _counted(texts: pl.DataFrame) -> pl.DataFrame:
    word, words = pl.element(), pl.col("prose").list
    per_word = {
        "letters": word.str.len_chars(),
        "articles": word.is_in(ARTICLES),
        "fillers": word.is_in(FILLERS),
        "small_words": word.is_in(SMALL_WORDS),
        "foreign_words": word.str.contains("[^a-z'’]"),
    }
    return (
        texts.with_columns(pl.col("prose").str.to_lowercase().str.extract_all(WORD))
        .with_columns(
            *(words.eval(each).list.sum().alias(name) for name, each in per_word.items()),
            words=words.len(),
            time=pl.col("time").cast(TIME),
        )
        .drop("prose")
        .cast({pl.UInt32: pl.Int64})
    )
