"""The instruction files that are priced are those that the real agents send."""

import os
import re

import polars as pl
import pytest

from tokenops.pipelines.instruction_files import instruction_files

OWN = ["~/.claude/CLAUDE.md", "~/.codex/AGENTS.md", "~/.claude/rules/mine.md"]
SHARED = ["AGENTS.md", "api/AGENTS.md", "../AGENTS.md", ".claude/AGENTS.md", ".claude/rules/a.md"]
LAYOUTS = {
    "only AGENTS.md": [*OWN, *SHARED, "web/AGENTS.md"],
    "every name": [
        *(*OWN, *SHARED, "CLAUDE.md", "../CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
        *("AGENTS.override.md", "~/.codex/AGENTS.override.md", "~/.config/opencode/AGENTS.md"),
    ],
    "a name for each folder": ["AGENTS.md", "api/CLAUDE.md"],
}


@pytest.mark.parametrize("agent", ["claude-code", "codex", "opencode-1"], indirect=True)
def test_a_file_is_priced_if_and_only_if_it_is_sent(agent, monkeypatch):
    monkeypatch.setenv("HOME", str(agent.home))
    (folder := agent.project / "api").mkdir()
    turn = pl.LazyFrame({"harness": [agent.client], "directory": [str(folder)]})
    for number, (layout, names) in enumerate(LAYOUTS.items()):
        files = [(agent.project / os.path.expanduser(name)).resolve() for name in names]
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"Layout {number} has <~/{file.relative_to(agent.home)}>.\n")

        agent.inside("sh", "-c", 'cd api && exec "$@"', "-", *agent.headless, "Say hello")

        sent = set(re.findall(f"Layout {number} has <(.*?)>", agent.sent()))
        assert set(instruction_files(turn).collect()["path"]) == sent != set(), layout
        for file in files:
            file.unlink()
