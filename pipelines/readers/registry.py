"""The agents that TokenOps reads."""

from . import claude_code, codex, gemini_cli, opencode, pi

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
