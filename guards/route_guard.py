"""The hook that weighs a model against the work. A prompt and a subagent each load their own."""

from . import state
from .calls import BEFORE_TOOL, CLAUDE_CODE, PROMPT, RESET, Call, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "route-guard"


def respond(call: Call, config: "dict[str, Any]", options: "dict[str, str]") -> Verdict | None:
    if not call.session:
        return None
    session = state.Editing(NAME, call.session)
    if call.event == PROMPT and not call.subagent:
        from .prompt_advice import advice

        return advice(call, config, session)
    if call.event == BEFORE_TOOL and call.client == CLAUDE_CODE and call.tool in ("Agent", "Task"):
        from .subagent_models import ruling

        return ruling(call, config, session)
    if call.event == RESET:
        with session as note:
            note["model"] = call.model
    return None
