"""Sessions' titles, read from their transcripts when asked for. They are never stored."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from .discovery import File
from .readers.rows import Instruction, Rows, millis
from .rereading import AllFoundError, files_by_session, read_again

MOST_CHARS = 72
DAY_MS = 86_400_000
DISORDER_MS = 250  # a file's first line can be stamped just after the prompt that follows it


class Session(NamedTuple):
    id: str
    harness: str | None
    opened_at: datetime | None


def titles_of(sessions: Iterable[Session]) -> dict[str, str]:
    """The first line of each session's first typed prompt, where a transcript still has it.

    A fork goes by its own first prompt, or failing that by one copied from its parent.
    """
    own: dict[str, str] = {}
    copied: dict[str, str] = {}
    for (file, since), ids in sorted(_reads(list(sessions)).items()):
        if wanted := ids - own.keys():
            _read_titles(file, since, wanted, own, copied)
    return copied | own


def _reads(sessions: list[Session]) -> dict[tuple[File, int], set[str]]:
    """Which sessions to look for in which file. A database is entered once for each opening day."""
    named = files_by_session({session.harness for session in sessions})
    reads: dict[tuple[File, int], set[str]] = defaultdict(set)
    for session_id, harness, opened_at in sessions:
        since = millis(opened_at) // DAY_MS * DAY_MS if opened_at else 0
        for name in (session_id, session_id[:8], None):
            for file in named[harness, name]:
                reads[file, since].add(session_id)
    return reads


def _read_titles(
    file: File, since: int, wanted: set[str], own: dict[str, str], copied: dict[str, str]
) -> None:
    rows = Rows(activity=True, key=b"", since=since)

    def take(prompt: Instruction, text: str) -> None:
        _, session_id, opened_at, *_ = list(rows.scopes)[prompt.scope]
        if session_id in wanted:
            titles = copied if prompt.at + DISORDER_MS < (opened_at or 0) else own
            titles.setdefault(session_id, title_of(text))
        if wanted <= own.keys():
            raise AllFoundError

    rows.on_prompt = take
    read_again(file, rows)


def title_of(prompt: str) -> str:
    line = " ".join(prompt.splitlines()[0].split())
    return line if len(line) <= MOST_CHARS else line[: MOST_CHARS - 1].rstrip() + "…"
