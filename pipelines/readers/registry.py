"""The agents that TokenOps reads."""

from ...settings.config import load_config
from . import claude_code, codex, gemini_cli, opencode, pi, spool
from .agent import Agent

AGENTS = {
    agent.harness: agent
    for agent in (
        claude_code.AGENT,
        codex.AGENT,
        opencode.AGENT,
        gemini_cli.AGENT,
        pi.AGENT,
    )
}
# Cursor has no transcript with usage: its turns come through the spool.
LABELS = {harness: agent.label for harness, agent in AGENTS.items()} | {"cursor": "Cursor"}
SOURCES = AGENTS | {spool.AGENT.harness: spool.AGENT}


def configured_agents() -> list[Agent]:
    """The agents that are switched on, each looking where the config says."""
    blocks, agents = load_config().vendor_usage, list[Agent]()
    for agent in AGENTS.values():
        block = getattr(blocks, agent.source.removesuffix("-sessions").replace("-", "_"), None)
        if block is None or block.enabled:
            agents.append(
                agent._replace(roots=block.roots.copy) if block and block.roots else agent
            )
    return agents


def stored_sources() -> list[Agent]:
    return [*configured_agents(), spool.AGENT]
