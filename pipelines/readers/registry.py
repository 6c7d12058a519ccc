"""The sources that are read on this machine."""

from ...settings.config import load_config
from .agent import Agent
from .known import AGENTS, SPOOL

# Cursor has no transcript with usage: its turns come through the spool.
LABELS = {harness: agent.label for harness, agent in AGENTS.items()} | {"cursor": "Cursor"}
SOURCES = AGENTS | {SPOOL.harness: SPOOL}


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
    return [*configured_agents(), SPOOL]
