"""Ask the user, through their client, before an agent changes a setting."""

from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from ...reports.words import printable
from ...settings.errors import Refused

# A box to tick: a client may accept a form that has no fields without showing it.
FORM = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Make this change", "default": False}},
    "required": ["confirm"],
}


async def consent(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams, command: str
) -> types.InputRequiredResult | None:
    """None once the user has agreed to `command`. Otherwise the question to return, or a refusal.

    Since the protocol of 2026-07-28 a server cannot call its client: it returns the question, and
    the client repeats the call with the reply.
    """
    command = printable(command)
    cannot_ask = Refused(
        "Nothing was changed: this client cannot ask the user to confirm. "
        f"They can run `{command}` in a terminal."
    )
    able = context.session.client_capabilities
    if not (able and (asks := able.elicitation)) or (asks.url is not None and asks.form is None):
        raise cannot_ask
    message = f"An agent wants to change TokenOps' settings, as this command would:\n{command}"
    if context.session.can_send_request:
        try:
            reply = await context.session.elicit_form(message, FORM, context.request_id)
        except MCPError:
            raise cannot_ask from None
    elif params.request_state == command:  # a reply holds only for the change that it was to
        reply = (params.input_responses or {}).get("consent")
    else:
        form = types.ElicitRequestFormParams(message=message, requested_schema=FORM)
        question = {"consent": types.ElicitRequest(params=form)}
        return types.InputRequiredResult(input_requests={**question}, request_state=command)
    accepted = isinstance(reply, types.ElicitResult) and reply.action == "accept" and reply.content
    if not (accepted and accepted.get("confirm") is True):
        raise Refused(
            f"Nothing was changed: the user did not confirm. To make it, they can run `{command}`."
        )
    return None
