"""Claude Code: one JSON Lines file for each session and subagent."""

import re

from ...settings import paths
from .agent import Agent
from .claude_code_format import Attachment, Block, Line, Message, Usage, UsageLine
from .lines import LineReader, decoder, file_stem
from .prompts import add_prompt
from .rows import Mark, Rows, Turn, content_id, from_seconds, response_key, time_of
from .tools import add_call, finish

CLOUD_ROUTES = {"msg_bdrk": "bedrock", "msg_vrtx": "vertex"}
OWN_ENDPOINTS = (None, "firstParty", "anthropic")
WORKFLOW = re.compile(r"subagents[/\\]workflows[/\\]([\w-]+)[/\\]", re.ASCII)
CONVERSATION = ("assistant", "user", "system", "attachment")
OPENERS = (*CONVERSATION, "queue-operation", "progress")
EDITOR_NOTES = ("<ide_", "<system-reminder>")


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

    def in_header(self) -> bool:
        return self.opened_at is None or self.first_directory is None

    def take(self, line: UsageLine | Line, rows: Rows) -> None:
        kind, inner, subagent = line.type, line, line.agentId
        if self.opened_at is None and kind in OPENERS:
            self.opened_at = time_of(line.timestamp)
            self.workflow_id = found[1] if (found := WORKFLOW.search(rows.path)) else None
        if self.first_directory is None:
            self.first_directory = line.cwd
        if kind == "progress":  # older versions nest a subagent's lines in its parent's file
            if not line.data or not isinstance(inner := line.data.message, UsageLine):
                return
            kind, subagent = inner.type, line.data.agentId or "subagent"
        elif kind == "api-request-route":
            self.route = None if line.provider in OWN_ENDPOINTS else line.provider
            self.credential = line.credential
        if kind not in CONVERSATION:
            return
        if (at := time_of(inner.timestamp or line.timestamp)) is None:
            rows.damaged += kind == "assistant"
            return
        cwd = line.cwd or self.first_directory
        scope = rows.scope(
            line.sessionId or file_stem(rows.path),
            self.opened_at,
            cwd,
            line.gitBranch,
            subagent or ("sidechain" if line.isSidechain else None),
            self.workflow_id,
        )
        if kind == "assistant":
            self._response(inner, at, scope, cwd, subagent, rows)
        elif kind == "attachment":
            self._side_call(inner.attachment, at, scope, rows)
        elif not isinstance(inner, Line):
            return
        elif kind == "user":
            self._user(inner, at, scope, not (subagent or line.isSidechain), rows)
        elif inner.subtype == "compact_boundary":
            before = inner.compactMetadata.preTokens if inner.compactMetadata else None
            rows.add_mark(Mark(_line_id(inner, at), at, scope, "compaction", before))

    def _response(
        self, line: UsageLine, at: int, scope: int, cwd: str | None, agent: str | None, rows: Rows
    ) -> None:
        message = line.message
        if message and message.model == "<synthetic>":
            if isinstance(line, Line) and line.apiError == "usage_limit_reached":
                resets = line.quotaLimits.resetsAt if line.quotaLimits else None
                rows.add_mark(
                    Mark(_line_id(line, at), at, scope, "limit", None, from_seconds(resets))
                )
            return
        if not message or not (usage := message.usage):
            rows.damaged += 1
            return
        response_id = message.id or line.requestId or _line_id(line, at)
        turn = self._turn(response_id, message.model, usage, at, scope)
        if line.effort is not None:
            turn.effort = str(line.effort)
        if line.isAbortedMidStream:
            turn.partial = True
        if agent and agent.startswith("acompact"):
            turn.purpose = "compaction"
        rows.add_turn(turn)
        for number, iteration in enumerate(usage.iterations or ()):
            if iteration.type == "advisor_message":  # billed beside `usage`, unlike the others
                advice_id = f"{response_id}/{number}"
                advice = self._turn(advice_id, iteration.model, iteration, at, scope)
                advice.purpose = "advisor"
                rows.add_turn(advice)
        if isinstance(message, Message) and isinstance(message.content, list):
            for block in message.content:
                if block.type == "tool_use" and block.id and block.name:
                    step_id = f"{turn.id}/{block.id}"
                    steps = add_call(
                        rows, step_id, at, scope, turn.id, block.name, block.input, cwd
                    )
                    self.expect(block.id, steps)

    def _side_call(self, attachment: Attachment | None, at: int, scope: int, rows: Rows) -> None:
        """Compaction and the like: billed, but logged apart from the conversation."""
        if attachment is None or attachment.type != "model_call":
            return
        if attachment.sent:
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
        )
        turn.credential = self.credential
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

    def _user(self, line: Line, at: int, scope: int, main_agent: bool, rows: Rows) -> None:
        content = line.message.content if line.message else None
        blocks = [Block("text", content)] if isinstance(content, str) else content or []
        typed = main_agent and not (line.isMeta or line.isCompactSummary)
        texts: list[str] = []
        for block in blocks:
            if block.type == "tool_result":
                outcome = "denied" if line.toolDenialKind else "error" if block.is_error else "ok"
                finish(self.answered(block.tool_use_id, rows), outcome, block.content)
                typed = False
            elif block.text and not block.text.startswith(EDITOR_NOTES):
                texts.append(block.text)
        if texts and texts[0].startswith("[Request interrupted by user"):
            rows.add_mark(Mark(_line_id(line, at), at, scope, "interrupt"))
        elif typed and (line.origin is None or line.origin.kind == "human"):
            text = "\n".join(texts)
            add_prompt(rows, _line_id(line, at, len(text)), at, scope, text)


class SideCalls(Transcript):
    kinds = {"attachment"}
    needles = (*Transcript.needles, b'"model_call"')


def _line_id(line: UsageLine, *facts: int) -> str:
    return line.uuid or content_id(line.sessionId, line.type, *facts)


AGENT = Agent(
    harness="claude-code",
    label="Claude Code",
    source="claude-code-jsonl",
    roots=lambda: [paths.claude_dir() / "projects"],
    pattern=r"\.jsonl(\.record)?$",
    read=lambda rows, start: (SideCalls if rows.path.endswith(".record") else Transcript).read(
        rows, start
    ),
)
