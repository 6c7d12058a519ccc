"""What a hook is asked and what it answers, in the same terms for every client."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

CLAUDE_CODE, CODEX, CURSOR, OPENCODE = "claude-code", "codex", "cursor", "opencode"
PROVIDERS = {CLAUDE_CODE: "anthropic", CODEX: "openai"}  # of a client that names none

BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"  # only of a call that succeeded
PROMPT = "prompt"
STOP = "stop"  # the end of a turn
RESET = "reset"  # the context was or is about to be compacted, cleared or reloaded


class Call:
    """One run of a hook. What the client did not say is None, or empty."""

    event = ""  # one of the five above; empty for any other, and for input that cannot be read
    session = ""
    subagent: str | None = None  # opencode gives each subagent a session of its own instead
    tool = ""  # as the client names it
    call_id: str | None = None
    prompt = ""
    model: str | None = None
    provider: str | None = None  # only opencode says
    transcript: str | None = None
    cwd: str | None = None
    attended = False  # whether the client can put a question to a person

    def __init__(self, client: str, payload: "dict[str, Any]") -> None:
        self.client = client
        self.payload = payload
        self.tool_input: dict[str, Any] = {}


class Verdict:
    """What a hook wants. A client drops what it cannot do, and refuses where it cannot ask."""

    def __init__(
        self,
        *,
        refuse: str | None = None,  # the reason, which the model reads
        ask: str | None = None,  # the question, which the user reads
        tell_user: str | None = None,
        tell_model: str | None = None,  # never at the end of a turn, where it would start another
        new_input: "dict[str, Any] | None" = None,  # the tool's whole input
    ) -> None:
        self.refuse = refuse
        self.ask = ask
        self.tell_user = tell_user
        self.tell_model = tell_model
        self.new_input = new_input
