"""What an older Codex fork has copied from its parent, told from the parent's own rollout."""

import os
from contextlib import suppress
from pathlib import Path

from ..discovery import find_files
from .agent import Position
from .blocks import HELD_BYTES, UNREADABLE, open_bytes
from .codex_format import Usage, UsageLine
from .known import CODEX, CODEX_STORES
from .lines import LineReader, decode_document, decoder
from .rows import Rows, time_of


class Totals(LineReader):
    """Collects a rollout's running totals in `rows.memo`, each with its first time."""

    kinds = set[str]()
    needles = (b'"total_token_usage"',)
    usage = everything = decoder(UsageLine)

    def in_header(self) -> bool:
        return False

    def take(self, line: UsageLine, rows: Rows) -> None:
        info = line.payload and line.payload.info
        if info and info.total_token_usage and (at := time_of(line.timestamp)) is not None:
            rows.memo.setdefault(info.total_token_usage, at)


def totals_in(path: str, rows: Rows) -> dict[Usage, int]:
    if (Totals, path) not in rows.memo:
        other = Rows(activity=False, key=b"")  # its faults are told when it is read for itself
        other.path = path
        with suppress(*UNREADABLE):
            Totals.read(other, Position())
        rows.memo[Totals, path] = other.memo
    return rows.memo[Totals, path]


def inherited_totals(parent_id: str, forked_at: int, rows: Rows) -> dict[Usage, int]:
    """The running totals that the parent had reached, in order. Empty if its file is gone."""
    totals: dict[Usage, int] = {}
    for path in _rollouts_of(parent_id, rows):
        totals |= totals_in(path, rows)
    # A fork has a copy only of what came before it. If nothing did, its own time is wrong.
    return {total: at for total, at in totals.items() if at <= forked_at} or totals


def _rollouts_of(thread_id: str, rows: Rows) -> list[str]:
    home = Path(rows.root).parent
    if home not in rows.memo:
        stores = [home / store for store in CODEX_STORES]
        files, _ = find_files([CODEX._replace(roots=stores.copy)])
        rows.memo[home] = [file.path for file in files]
    paths: list[str] = rows.memo[home]
    named = [path for path in paths if f"{thread_id}.jsonl" in os.path.basename(path)]
    for candidates in (named, paths):  # a renamed file is found by its first line
        if found := [path for path in candidates if _thread_of(path, rows) == thread_id]:
            return found
    return named


def _thread_of(path: str, rows: Rows) -> str | None:
    if (_thread_of, path) not in rows.memo:
        first = None
        with suppress(*UNREADABLE), open_bytes(path) as stream:
            unreported = Rows(activity=False, key=b"")
            first = decode_document(stream.readline(HELD_BYTES), Totals.usage, unreported)
        rows.memo[_thread_of, path] = first.payload.id if first and first.payload else None
    return rows.memo[_thread_of, path]
