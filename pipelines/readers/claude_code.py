"""Claude Code: one JSON Lines file for each session and subagent."""

import re
from collections.abc import Sequence

from stringzilla import Str

from .agent import Position
from .claude_code_format import Attachment, Block, Line, Message, Response, Usage, UsageLine
from .lines import LineReader, decoder, file_stem
from .rows import Mark, Rows, Turn, content_id, from_seconds, response_key, time_of
from .tools import add_call, finish

CLOUD_ROUTES = {"msg_bdrk": "bedrock", "msg_vrtx": "vertex"}
OWN_ENDPOINTS = (None, "firstParty", "anthropic")
WORKFLOW = re.compile(r"subagents[/\\]workflows[/\\]([\w-]+)[/\\]", re.ASCII)
CONVERSATION = {"assistant", "user", "system", "attachment"}
OPENERS = (*CONVERSATION, "queue-operation", "progress")
EDITOR_NOTES = ("<ide_", "<system-reminder>")
HEAD_BYTES = 1 << 16
FIRST_WRITER = re.compile(rb'"session_id": ?"([\w-]+)"')


class Transcript(LineReader):
    kinds = {"assistant", "user", "progress"}
    needles = (b'"usage"', b'"api-request-route"')
    usage = decoder(UsageLine)
    everything = decoder(Line)

    route: str | None = None
    credential: str | None = None
    side_model: str | None = None
    workflow_id: str | None = None
    first_directory: str | None = None
    routeless: bool = False

    def in_header(self) -> bool:
        return self.opened_at is None or self.first_directory is None

    def only_first_needle_until(self, line: memoryview) -> bool:
        """Versions that name no `requestRef` write no routes. A later one may resume the file."""
        return self.routeless and b'"requestRef"' not in Str(line)

    def __post_init__(self) -> None:
        # Most lines repeat the place, and half the usage, of the line before.
        self.place: tuple[object, ...] = ()
        self.scope = 0
        self.response_id, self.last_usage = "", Usage()
        self.turn = Turn("", 0, 0, 0, 0, 0, 0, None, None)
        self.uncounted: tuple[str | None, str] | None = None

    def take(self, line: UsageLine | Line, rows: Rows) -> None:
        kind, inner, subagent = line.type, line, line.agentId
        if self.first_directory is None or self.opened_at is None:
            self._open(line, rows)
        if kind == "progress":  # older versions nest a subagent's lines in its parent's file
            if not (data := line.data) or not (inner := data.message) or isinstance(inner, str):
                return
            kind, subagent = inner.type, data.agentId or "subagent"
        if kind == "assistant":
            self._response(line, inner, subagent, rows)
            return
        if kind not in CONVERSATION:
            if kind == "api-request-route":
                self.route = None if line.provider in OWN_ENDPOINTS else line.provider
                self.credential, self.response_id = line.credential, ""  # its next line is news
            return
        if kind == "user" and isinstance(inner, Line) and self._results(inner, rows):
            return
        if (at := time_of(inner.timestamp or line.timestamp)) is None:
            return
        scope = self._scope(line, subagent, rows)
        if kind == "attachment":
            self._side_call(inner.attachment, at, scope, rows)
        elif not isinstance(inner, Line):
            return
        elif kind == "user":
            self._user(inner, at, scope, not (subagent or line.isSidechain), rows)
        elif inner.subtype == "compact_boundary":
            before = inner.compactMetadata.preTokens if inner.compactMetadata else None
            rows.add_mark(Mark(_line_id(inner, at), at, scope, "compaction", before))

    def _open(self, line: UsageLine, rows: Rows) -> None:
        self.first_directory, self.place = self.first_directory or line.cwd, ()
        if self.opened_at is None and line.type in OPENERS:
            self.opened_at = time_of(line.timestamp)
            if self.opened_at and _is_fork(rows.path, line):
                self.opened_at += 1  # it begins with its parent's first line, and time
            self.workflow_id = found[1] if (found := WORKFLOW.search(rows.path)) else None

    def _scope(self, line: UsageLine, subagent: str | None, rows: Rows) -> int:
        place = (line.sessionId, line.cwd, line.gitBranch, subagent, line.isSidechain)
        if place != self.place:
            self.place = place
            self.scope = rows.scope(
                line.sessionId or file_stem(rows.path),
                self.opened_at,
                line.cwd or self.first_directory,
                line.gitBranch,
                subagent or ("sidechain" if line.isSidechain else None),
                self.workflow_id,
            )
        return self.scope

    def _response(self, outer: UsageLine, line: UsageLine, agent: str | None, rows: Rows) -> None:
        message = line.message
        if message and message.model == "<synthetic>":
            self._limit(outer, line, agent, rows)
            return
        if not message or not (usage := message.usage):
            rows.damaged += 1
            return
        counted = message.id and message.id == self.response_id and self._continues(usage, line)
        if counted and not (rows.activity or rows.on_reply):
            return
        if (at := time_of(line.timestamp or outer.timestamp)) is None:
            rows.damaged += 1
            return
        scope = self._scope(outer, agent, rows)
        if not counted:
            self._count(line, message, usage, at, scope, agent, rows)
        if not isinstance(message, Message):
            return
        if rows.on_reply:
            rows.on_reply(self.turn.id, at, scope, _said(message.content))
        for call in message.content if rows.activity and isinstance(message.content, list) else ():
            if call.type == "tool_use" and call.id and call.name:
                turn_id, cwd = self.turn.id, outer.cwd or self.first_directory
                step_id = f"{turn_id}/{call.id}"
                self.expect(
                    call.id, add_call(rows, step_id, at, scope, turn_id, call.name, call.input, cwd)
                )

    def _continues(self, usage: Usage, line: UsageLine) -> bool:
        """Whether a response's next line changes at most its output, which is then taken."""
        last = self.last_usage
        last.output_tokens = usage.output_tokens
        if last.inference_geo != "us" != usage.inference_geo:  # no other value has a price
            last.inference_geo = usage.inference_geo
        if usage != last or line.isAbortedMidStream:
            return False
        self.turn.output_tokens = max(self.turn.output_tokens, usage.output_tokens or 0)
        return True

    def _count(
        self,
        line: UsageLine,
        message: Response,
        usage: Usage,
        at: int,
        scope: int,
        agent: str | None,
        rows: Rows,
    ) -> None:
        response_id = message.id or line.requestId or _line_id(line, at)
        turn = self._turn(response_id, message.model, usage, at, scope)
        if line.effort is not None:
            turn.effort = str(line.effort)
        if line.isAbortedMidStream:
            turn.partial = True
        if agent and agent.startswith("acompact"):
            turn.purpose = "compaction"
        if self.uncounted and self.uncounted == (line.requestId, response_id):
            rows.turns.pop(self.turn.id, None)  # some gateways count the prompt only at the end
        rows.add_turn(turn)
        prompted = turn.input_tokens or turn.cache_read_tokens or turn.cache_write_tokens
        self.uncounted = None if prompted or not line.requestId else (line.requestId, response_id)
        self.turn, self.last_usage = rows.turns.get(turn.id, turn), usage
        thinking = usage.output_tokens_details and usage.output_tokens_details.thinking_tokens
        whole = prompted and (thinking or 0) == turn.reasoning_tokens
        self.response_id = response_id if whole else ""
        self.routeless = not (line.requestRef or self.credential)
        if usage.iterations:
            self._advice(response_id, usage.iterations, turn, rows)

    def _limit(self, outer: UsageLine, line: UsageLine, agent: str | None, rows: Rows) -> None:
        at = time_of(line.timestamp or outer.timestamp)
        if at and isinstance(line, Line) and line.apiError == "usage_limit_reached":
            resets = from_seconds(line.quotaLimits.resetsAt if line.quotaLimits else None)
            scope = self._scope(outer, agent, rows)
            rows.add_mark(Mark(_line_id(line, at), at, scope, "limit", None, resets))

    def _advice(
        self, response_id: str, iterations: Sequence[Usage], turn: Turn, rows: Rows
    ) -> None:
        """An advisor's iterations are billed beside `usage`. The others are already in it."""
        for number, usage in enumerate(iterations):
            if usage.type == "advisor_message":
                advice = self._turn(
                    f"{response_id}/{number}", usage.model, usage, turn.at, turn.scope
                )
                advice.purpose = "advisor"
                rows.add_turn(advice)

    def _side_call(self, attachment: Attachment | None, at: int, scope: int, rows: Rows) -> None:
        """Compaction and the like: billed, but logged apart from the conversation."""
        if attachment is None or attachment.type != "model_call":
            return
        if attachment.sent and isinstance(self, SideCalls):  # elsewhere it has no needle
            self.side_model = attachment.sent.model
        if (came := attachment.came) and came.usage:
            call_id = came.requestId or content_id(at)
            turn = self._turn(call_id, came.model or self.side_model, came.usage, at, scope)
            turn.purpose = "compaction" if attachment.source == "compact" else "side"
            rows.add_turn(turn)

    def _turn(self, response_id: str, model: str | None, usage: Usage, at: int, scope: int) -> Turn:
        uncached = usage.input_tokens or 0
        read = usage.cache_read_input_tokens or 0
        written = usage.cache_creation_input_tokens or 0
        turn = Turn(
            response_key(response_id, uncached, read, written),
            at,
            scope,
            uncached,
            usage.output_tokens or 0,
            read,
            written,
            model,
            "anthropic" if model and "claude" in model else None,
            response_id,
            None,
            CLOUD_ROUTES.get(response_id[:8], self.route),
            self.credential,
        )
        if usage.cache_creation and (long := usage.cache_creation.ephemeral_1h_input_tokens):
            turn.cache_write_1h_tokens = min(long, written)
        if usage.server_tool_use:
            turn.web_searches = usage.server_tool_use.web_search_requests or 0
        if details := usage.output_tokens_details:
            turn.reasoning_tokens = min(details.thinking_tokens or 0, turn.output_tokens)
        if usage.speed == "fast":
            turn.tier = "fast"
        elif usage.service_tier == "batch":
            turn.tier = "batch"
        if usage.inference_geo == "us":
            turn.region = "us"
        return turn

    def _results(self, line: Line, rows: Rows) -> bool:
        """Finish the calls that a line answers, and say whether it holds nothing else."""
        blocks = line.message.content if line.message else None
        if not isinstance(blocks, list):
            return False
        only_results = True
        for block in blocks:
            if block.type == "tool_result":
                outcome = "denied" if line.toolDenialKind else "error" if block.is_error else "ok"
                finish(self.answered(block.tool_use_id, rows), outcome, block.content)
            else:
                only_results = False
        return only_results

    def _user(self, line: Line, at: int, scope: int, main_agent: bool, rows: Rows) -> None:
        content = line.message.content if line.message else None
        blocks = [Block("text", content)] if isinstance(content, str) else content or []
        injected = line.isMeta or line.isCompactSummary or any(b.tool_use_id for b in blocks)
        typed = main_agent and not injected
        texts = [b.text for b in blocks if b.text and not b.text.startswith(EDITOR_NOTES)]
        if texts and texts[0].startswith("[Request interrupted by user"):
            rows.add_mark(Mark(_line_id(line, at), at, scope, "interrupt"))
        elif typed and (line.origin is None or line.origin.kind == "human"):
            from .prompts import add_prompt  # the end-of-turn hook has no time for its patterns

            text = "\n".join(texts)
            add_prompt(rows, _line_id(line, at, len(text)), at, scope, text)


class SideCalls(Transcript):
    kinds = {"attachment"}
    needles = (*Transcript.needles, b'"model_call"')


class Replies(Transcript):
    needles = (b'"text"',)


def read(rows: Rows, start: Position) -> Position:
    if rows.path.endswith(".record"):
        return SideCalls.read(rows, start)
    return (Replies if rows.on_reply else Transcript).read(rows, start)


def _is_fork(path: str, line: UsageLine) -> bool:
    """Lines from the interactive client name the session that wrote them, and a copy keeps that."""
    if line.isSidechain or line.type == "queue-operation":  # it has a start of its own
        return False
    with open(path, "rb", buffering=0) as stream:
        writer = FIRST_WRITER.search(stream.read(HEAD_BYTES))
    return writer is not None and writer[1].decode() != line.sessionId


def _said(content: str | list[Block] | None) -> str:
    return content if isinstance(content, str) else "\n".join(b.text or "" for b in content or ())


def _line_id(line: UsageLine, *facts: int) -> str:
    return line.uuid or content_id(line.sessionId, line.type, *facts)
