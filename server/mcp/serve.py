"""`tokenops serve`: the tools, over stdio."""

import os
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ...reports.actions import Action
from ...reports.endpoints import Endpoint, checked
from ...reports.health import version
from ...reports.options import MOST_DAYS, NoOptions
from ...reports.payload import NEEDS_QUOTE, without_paths
from ...settings import spool
from ...settings.config import load_config
from ...settings.errors import TokenOpsError, UsageError
from ..answers import Answers
from .consent import consent
from .shapes import Json, Tool, extras
from .shorten import shortened
from .tools import SQL, TOOLS

INSTRUCTIONS = (
    "TokenOps reports what the user's coding agents used and what is left of their plans. "
    "since and until take a duration such as 7d, a date or an RFC 3339 time. Prompt text, titles "
    "and paths are null unless you pass quote. An answer with `cut` is partial: ask for less."
)
NO_TOKENS = dict.fromkeys(
    ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"), 0
)
Context = ServerRequestContext[Any]


async def serve_stdio() -> None:
    async with Answers() as answers, stdio_server() as streams:
        server = create_server(answers)
        await server.run(*streams, server.create_initialization_options())


def create_server(answers: Answers) -> Server[Any]:
    tools, session = {tool.name: tool for tool in TOOLS}, f"mcp-{os.urandom(8).hex()}"

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool.listed() for tool in TOOLS])

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if not (tool := tools.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool named {params.name!r}.")
        try:
            answer = await _answer(answers, tool, context, params)
        except (TokenOpsError, OSError) as error:
            said = types.TextContent(text=without_paths(str(error)))
            return types.CallToolResult(content=[said], is_error=True)
        finally:
            if not params.input_responses:  # else this is the second half of one call
                record_ping(session)
        if isinstance(answer, types.InputRequiredResult):
            return answer
        text = types.TextContent(text=msgspec.json.encode(answer).decode())
        return types.CallToolResult(content=[text], structured_content=answer)

    return Server(
        "tokenops",
        version=version.build(NoOptions()).version,
        title="TokenOps",
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _answer(
    answers: Answers, tool: Tool, context: Context, params: types.CallToolRequestParams
) -> Json | types.InputRequiredResult:
    name, given = tool.chosen(params.arguments or {})
    view = tool.views[name]
    own = {
        key: checked(key, given.pop(key), extra.kind)
        for key, extra in extras(view).items()
        if key in given
    }
    values = view.values(given)
    with view.wording_errors():
        if isinstance(view, Action):
            perform = partial(answers.write, "reports.actions.perform", view.route, values)
            if view.setting:
                await perform(actor="mcp", check_only=True)  # ask about nothing that is refused
                if question := await consent(context, params, view.options(**values).command()):
                    return question
            data = await perform(actor="mcp")
        else:
            data = await _read(answers, view, values, own)
    result = msgspec.json.decode(data)
    whole = {tool.selector: name, name: result} if tool.selector else result
    return shortened(whole, own.get("limit"))


async def _read(answers: Answers, view: Endpoint, values: Json, own: Json) -> bytes:
    if view is SQL and not own.get("quote"):  # before it runs: an error can quote a value too
        raise UsageError(NEEDS_QUOTE)
    if own.get("limit", 0) < 0:
        raise UsageError(f"limit is {own['limit']}. Give a number of rows, or 0 for all that fit.")
    if own.get("all"):
        values |= {"days": MOST_DAYS}
    return await answers.report(view.command, values, quote=own.get("quote", False))


def record_ping(session: str) -> None:
    """A turn with no tokens, which shows that an agent was at work. It never fails a call."""
    with suppress(TokenOpsError, OSError):
        if load_config().storage.enabled:
            whose = {"harness": "mcp", "source": "mcp-session", "session_id": session}
            spool.append_ping(**whose, **NO_TOKENS, model=None, provider=None)
