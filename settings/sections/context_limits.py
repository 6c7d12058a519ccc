"""How large a context may be, how fast it may grow, and how long an agent may repeat itself."""

from typing import Annotated

from msgspec import Meta, Struct

Limit = Annotated[int, Meta(gt=0, le=10**12)]
LATE_COMPACTION_TURNS = 20
FEWEST_GROWTH_TURNS = 10


class ContextLimit(Struct, frozen=True):
    """The prefix is of a workflow's id, or of `agent:session`. What it leaves out falls through."""

    workflow_prefix: str = ""
    max_context_tokens: Limit | None = None
    compact_at_tokens: Limit | None = None
    context_growth_per_step_tokens: Limit | None = None
    max_consecutive_agent_loops: Limit | None = None


LIMITS = ContextLimit.__struct_fields__[1:]
# Agents whose models hold up to a million tokens get the roomiest size, so that an ordinary
# session is never called waste. The last entry is for work that is no coding agent's.
DEFAULT_LIMITS = (
    ContextLimit("claude-code:", 900_000, 600_000, 5_000),
    ContextLimit("codex:", 250_000, 150_000, 15_000),
    *(ContextLimit(agent, 900_000, 600_000) for agent in ("gemini-cli:", "opencode:", "pi:")),
    ContextLimit("", 32_000, None, 8_000, 4),
)
