"""What a session has cost so far, from the bytes that are new since its last turn end."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

import msgspec

from ..guards import state
from ..guards.calls import CURSOR, Call
from ..guards.payload import moment
from ..pipelines.readers.agent import Position
from ..pipelines.readers.blocks import UNREADABLE
from ..pipelines.readers.rows import EPOCH, Reading, Rows, Turn
from ..settings import epoch, notes
from ..settings.rates import RateCard, price
from .card import current_card
from .records import Session, Window
from .sources import Source, sources_of

FORKS = "forks"
READING_SECONDS = 3  # of a hook's ten, and less than another hook waits for the file
SLICE_BYTES = 16 << 20
ADD_TURN = """
    INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
    SET output = excluded.output, usd = excluded.usd, main = main AND excluded.main
    WHERE excluded.output >= output
"""
MAIN = "FROM turns WHERE main"


def note_fork(call: Call) -> None:
    """A fork made in Claude Code's own interface does not mark the history that it copies."""
    with state.Editing(FORKS, call.session) as note:
        note.setdefault("at", epoch.seconds())


class Meter:
    def __init__(self, database: sqlite3.Connection, call: Call) -> None:
        self.database, self.call = database, call
        self.behind = False  # time ran out before the end of the session's files

    @cached_property
    def card(self) -> RateCard:
        """Other rates than last time have the session read again, where there is a transcript."""
        card, digest = current_card()
        if self.fact("card") != digest and self.call.client != CURSOR:
            self.database.execute("DELETE FROM files")
            self.keep("card", digest)
        return card

    def read_on(self) -> None:
        """For a few seconds at most. What is left then is for the next turn end."""
        _ = self.card  # first, because new rates clear the cursors
        deadline = epoch.stopwatch() + READING_SECONDS
        known = {row[0]: row[1:] for row in self.database.execute("SELECT * FROM files")}
        foreign = {os.fsdecode(path) for path, (version, _) in known.items() if version is None}
        late = False
        for source in sources_of(self.call, foreign):
            key = os.fsencode(source.path)
            if source.read is None:
                self.database.execute("REPLACE INTO files VALUES (?, NULL, NULL)", [key])
                continue
            version = repr([notes.version(source.path + side) for side in ("", "-wal")])
            before, saved = known.get(key, (None, None))
            position = msgspec.msgpack.decode(saved, type=Position) if saved else Position()
            unread = version != before and os.path.isfile(source.path)
            while unread and not late:
                position, unread = self._read(source, position)
                if position is None:
                    break
                row = key, "" if unread else version, msgspec.msgpack.encode(position)
                self.database.execute("REPLACE INTO files VALUES (?, ?, ?)", row)
                late = epoch.stopwatch() > deadline
            self.behind |= unread

    def _read(self, source: Source, start: Position) -> tuple[Position | None, bool]:
        """One slice: where it ended, and whether the file has more."""
        rows, end = Rows(activity=False, key=b""), None
        rows.path, rows.root, rows.most_bytes = source.path, source.root, SLICE_BYTES
        with suppress(*UNREADABLE, sqlite3.Error):  # the next turn end tries again
            end = source.read and source.read(rows, start)
        scopes = list(rows.scopes)
        forked_at = 1000 * (moment(state.read(FORKS, self.call.session), "at") or 0)
        for turn in rows.turns.values():
            _, session, opened_at, _, _, subagent, _ = scopes[turn.scope]
            copied = turn.at < max(opened_at or 0, forked_at)
            if session == self.call.session and not copied:
                self.add(turn, main=not subagent and turn.purpose == "work")
        self._keep_windows(rows.readings.values())
        return end, rows.paused

    def add(self, turn: Turn, *, main: bool) -> None:
        """`main` is for the conversation itself, whose context the tips are about."""
        time = EPOCH + timedelta(milliseconds=turn.at)
        context = turn.input_tokens + turn.cache_read_tokens + turn.cache_write_tokens
        usd = price(
            self.card,
            turn.model,
            time,
            input_tokens=turn.input_tokens,
            output_tokens=turn.output_tokens,
            cache_read_tokens=turn.cache_read_tokens,
            cache_write_tokens=turn.cache_write_tokens,
            cache_write_1h_tokens=turn.cache_write_1h_tokens,
            web_searches=turn.web_searches,
            tier=turn.tier,
            region=turn.region,
        )
        row = turn.id, turn.at, main, turn.model, turn.output_tokens, context, usd, turn.tier
        self.database.execute(ADD_TURN, row)

    def has(self, turn: Turn) -> bool:
        return bool(self._one("SELECT count(*) FROM turns WHERE id = ?", turn.id)[0])

    def _keep_windows(self, readings: Iterable[Reading]) -> None:
        latest: dict[str, Any] = self.fact("windows") or {}
        for each in readings:
            name = f"{each.series}/{each.window_minutes}"
            known = each.window_minutes and each.resets_at and each.used_percent is not None
            if known and each.at >= latest.get(name, [0])[0]:
                figures = each.window_minutes, each.used_percent, (each.resets_at or 0) / 1000
                latest[name] = [each.at, [each.provider, each.series, *figures]]
        self.keep("windows", latest)

    def windows(self) -> list[Window]:
        """The plan's windows as the transcript last gave them."""
        latest: dict[str, Any] = self.fact("windows") or {}
        return [Window(*figures) for _, figures in latest.values()]

    def session(self, budget: tuple[float, str], line: int | None) -> Session:
        """The session keeps the first budget that it is given."""
        turns, priced, usd = self._one("SELECT * FROM totals")
        last = self._one(f"SELECT at, model, context, tier {MAIN} ORDER BY at DESC, rowid DESC")
        at, model, context, tier = last or (0, self.call.model, None, "standard")
        first = self._one(f"SELECT context {MAIN} ORDER BY at")
        below = self._one(f"SELECT at {MAIN} AND context <= ? ORDER BY at DESC", line) or [0]
        above = self._one(f"SELECT count(*) {MAIN} AND at > ?", below[0])[0] if line else 0
        counted, ends = self.fact("ends") or (0, 0)
        if turns != counted:  # an idle client repeats its hook
            ends += 1
        budget = self.fact("budget") or budget
        self.keep("ends", (turns, ends))
        self.keep("budget", budget)
        rate = self.card.rate(model, EPOCH + timedelta(milliseconds=at), tier, context or 0)
        return Session(
            client=self.call.client,
            id=self.call.session,
            usd=round(usd, 9) if priced else None,
            turns=turns,
            unpriced_turns=turns - priced,
            turn_ends=ends,
            budget_usd=budget[0],
            budget_source=budget[1],
            model=model,
            context=context,
            opening_context=first[0] if first else 0,
            cache_read_rate=rate and rate.cache_read,
            line=line,
            turns_above=above,
            below_at=below[0],
            last_at=at,
        )

    def least_context(self, since: int) -> int | None:
        return self._one(f"SELECT min(context) {MAIN} AND at > ?", since)[0]

    def fact(self, name: str) -> Any:
        row = self._one("SELECT value FROM facts WHERE name = ?", name)
        return row and msgspec.msgpack.decode(row[0])

    def keep(self, name: str, value: object) -> None:
        row = name, msgspec.msgpack.encode(value)
        self.database.execute("REPLACE INTO facts VALUES (?, ?)", row)

    def _one(self, query: str, *values: object) -> Any:
        return self.database.execute(f"{query} LIMIT 1", values).fetchone()
