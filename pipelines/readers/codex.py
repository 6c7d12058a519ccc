"""Codex: one rollout file for each thread."""

from datetime import datetime

from msgspec.structs import astuple, replace

from .codex_activity import ActivityReader
from .codex_forks import inherited_totals, totals_in
from .codex_format import Info, Limits, Line, Payload, Usage, UsageLine, Window
from .lines import decoder, file_stem
from .rows import Reading, Rows, Turn, content_id, from_seconds, response_key, time_of

TIERS = {"priority": "fast", "default": "standard", "auto": "standard"}
REPLAY_MS = 1000  # a fork writes its copy of the parent's history in one burst
READING_EVERY_MS = 300_000  # an unchanged figure is still worth knowing to be fresh


class Rollout(ActivityReader):
    kinds = {"event_msg", "token_usage_record", "turn_context", "session_meta"}
    needles = (
        b'"token_',
        b'"turn_context"',
        b'"thread_settings_applied"',
        b'"compaction_response_id"',
        b'"session_meta"',
    )
    usage = decoder(UsageLine)
    everything = decoder(Line)

    session_id: str = ""
    parent_id: str | None = None
    own_from_ordinal: int = 0
    copies_parent: bool = False
    branch: str | None = None
    endpoint: str | None = None
    model: str | None = None
    effort: str | None = None
    tier: str = "standard"
    total: Usage | None = None
    restarts: int = 0
    forked_at: int = 0
    replaying: bool | None = None  # None until the first total shows whether there is a replay
    last_counted: Usage | None = None
    first_record: tuple[str, str] | None = None  # its own id, and the id it is counted under
    plan: str | None = None
    limits: dict[str, tuple[int, str]] = {}

    def __post_init__(self) -> None:
        self.counts_seen: set[tuple[int, Usage]] = set()
        self.inherited: dict[Usage, int] | None = None

    def take(self, line: UsageLine, rows: Rows) -> None:
        if (payload := line.payload) is None:
            rows.damaged += line.type in self.kinds
            return
        at, kind = time_of(line.timestamp), payload.type if line.type == "event_msg" else line.type
        if self.opened_at is None and line.type in self.kinds:
            self.opened_at = at
            if not self.thread_id:
                self._open(payload if kind == "session_meta" else Payload(), at, rows)
        if kind == "session_meta":
            self.copies_parent |= (payload.id or self.thread_id) != self.thread_id
        elif kind == "turn_context":
            self.model, self.effort = payload.model or self.model, payload.effort
            self.directory, self.last_counted = payload.cwd or self.directory, None
        elif kind == "thread_settings_applied" and payload.thread_settings:
            tier = payload.thread_settings.service_tier or "standard"
            self.tier = TIERS.get(tier, tier)
        elif at is None:
            rows.damaged += kind in ("token_usage_record", "token_count")
        elif line.ordinal is not None and line.ordinal < self.own_from_ordinal:
            return
        elif kind == "token_usage_record":
            self._record(payload, at, rows)
        elif kind == "token_count":
            replayed = payload.info is not None and self._count(payload.info, at, rows)
            if payload.rate_limits and not replayed and not self._in_copy(line, at):
                self._readings(payload.rate_limits, at, rows)
        else:
            if kind == "compacted":
                self._mark_compaction_turn(payload.compaction_response_id, rows)
            if isinstance(line, Line) and line.payload and not self._in_copy(line, at):
                self.activity(kind, line.payload, at, rows)

    def scope(self, rows: Rows) -> int:
        subagent = self.thread_id if self.is_subagent else None
        return rows.scope(self.session_id, self.opened_at, self.directory, self.branch, subagent)

    def _open(self, meta: Payload, at: int | None, rows: Rows) -> None:
        match meta.source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(spawner)}}}:
                self.is_subagent = True
            case source:
                spawner = meta.parent_thread_id
                self.is_subagent = bool(spawner) or (
                    isinstance(source, dict) and "subagent" in source
                )
        self.thread_id = meta.id or file_stem(rows.path)[-36:]
        self.session_id = meta.session_id or spawner or self.thread_id
        self.parent_id, self.forked_at = meta.forked_from_id or spawner, at or 0
        self.own_from_ordinal = meta.subagent_history_start_ordinal or 0
        self.has_items = meta.history_mode == "paginated"
        self.directory, self.branch = meta.cwd, meta.git.branch if meta.git else None
        self.endpoint = None if meta.model_provider == "openai" else meta.model_provider

    def _in_copy(self, line: UsageLine | None, at: int) -> bool:
        """Whether the times show a line to be part of an older fork's copy of its parent."""
        if line and line.ordinal is not None and self.own_from_ordinal:
            return False
        age = at - (self.opened_at or 0)
        return (age < 0 and bool(self.parent_id)) or (self.copies_parent and age < REPLAY_MS)

    def _record(self, record: Payload, at: int, rows: Rows) -> None:
        if (usage := record.usage) is None:
            rows.damaged += 1
            return
        turn = self._turn(usage, record.model or self.model, at, rows)
        turn.response_id = record.response_id
        turn.id = response_key(
            record.response_id or content_id(self.thread_id, at),
            turn.input_tokens,
            turn.cache_read_tokens,
            turn.cache_write_tokens,
        )
        if self.first_record is None:
            counted = self.last_turn if usage == self.last_counted else None
            same = counted and abs(at - counted.at) <= REPLAY_MS  # its `token_count` came first
            self.first_record = (turn.id, counted.id if counted and same else turn.id)
            rows.turns.pop(self.first_record[1], None)
        if turn.id == self.first_record[0]:
            turn.id = self.first_record[1]
        self.last_turn = turn
        rows.add_turn(turn)

    def _count(self, info: Info, at: int, rows: Rows) -> bool:
        """Count an older rollout's usage event, and say whether it was the parent's."""
        total, last = info.total_token_usage, info.last_token_usage
        if self.first_record or not (total or last):
            return False
        if total is None or last is None:
            rows.damaged += 1
            return False
        if (at, total) in self.counts_seen:
            return False
        self.counts_seen.add((at, total))
        owner = self.thread_id
        if self.parent_id and self.replaying is not False:
            inherited = self._inherited(self.parent_id, rows)
            if not inherited and self._in_copy(None, at):
                owner = self.parent_id  # its file is gone, so its forks speak for it, once
            elif self._replays(total, inherited, at, rows):
                return True
        if total != self.total:
            # Totals start again on resume, so a total alone does not name a response.
            self.restarts += bool(self.total and total.input_tokens <= self.total.input_tokens)
            turn = self._turn(last, self.model, at, rows)
            turn.id = content_id(owner, self.restarts, astuple(total))
            self.total, self.last_counted, self.last_turn = total, last, turn
            rows.add_turn(turn)
        return owner != self.thread_id

    def _inherited(self, parent_id: str, rows: Rows) -> dict[Usage, int]:
        if self.inherited is None:
            self.inherited = inherited_totals(parent_id, self.forked_at, rows)
        return self.inherited

    def _replays(self, total: Usage, inherited: dict[Usage, int], at: int, rows: Rows) -> bool:
        # A replay begins as the fork does, or runs to the parent's end. Else it is chance.
        self.replaying = total in inherited and (
            self.replaying
            or at - (self.opened_at or 0) < REPLAY_MS
            or next(reversed(inherited)) in totals_in(rows.path, rows)
        )
        return self.replaying

    def _turn(self, usage: Usage, model: str | None, at: int, rows: Rows) -> Turn:
        read = min(usage.cached_input_tokens or 0, usage.input_tokens)
        written = min(usage.cache_write_input_tokens or 0, usage.input_tokens - read)
        return Turn(
            "",
            at,
            self.scope(rows),
            usage.input_tokens - read - written,
            usage.output_tokens,
            read,
            written,
            model,
            None if self.endpoint else "openai",
            effort=self.effort,
            route=self.endpoint,
            reasoning_tokens=min(usage.reasoning_output_tokens or 0, usage.output_tokens),
            tier=self.tier,
        )

    def _mark_compaction_turn(self, response_id: str | None, rows: Rows) -> None:
        if (turn := self.last_turn) and response_id and turn.response_id == response_id:
            # The record may have been read by an earlier refresh.
            rows.turns[turn.id] = replace(turn, scope=self.scope(rows), purpose="compaction")

    def _readings(self, limits: Limits, at: int, rows: Rows) -> None:
        self.plan, series = limits.plan_type or self.plan, limits.limit_id or "codex"
        figures = repr((limits.primary, limits.secondary, self.plan))
        last_at, last_figures = self.limits.get(series, (0, ""))
        if figures == last_figures and at - last_at < READING_EVERY_MS:
            return
        self.limits[series] = (at, figures)
        for window in (limits.primary, limits.secondary):
            if window is None or window.used_percent is None or not 0 <= window.used_percent < 1000:
                continue
            reading = Reading(
                content_id(self.thread_id, at, series, window.window_minutes),
                at,
                self.scope(rows),
                "openai",
                "window",
                series,
                window.used_percent,
                window.window_minutes,
                _reset_time(window, at),
                self.plan,
            )
            rows.readings[reading.id] = reading


def _reset_time(window: Window, at: int) -> int | None:
    if isinstance(window.resets_at, datetime):
        return time_of(window.resets_at)
    if window.resets_at is None and window.resets_in_seconds is not None:
        return from_seconds(at / 1000 + window.resets_in_seconds)
    return from_seconds(window.resets_at)


read = Rollout.read
