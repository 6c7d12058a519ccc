"""The shell wrappers inside the real agents."""

import json

import pytest
from fmt_runs.wrapping import RAW, set_up

from clients.agents import HOME, TOKENOPS

LOADED = {  # Codex keeps the variables of a start-up file, and none of its functions
    "claude-code": f'eval "$({TOKENOPS} fmt hook)"',
    "codex": f"export BASH_ENV={HOME}/hook",
}


@pytest.mark.parametrize("agent", LOADED, indirect=True)
def test_the_model_reads_less_and_pipes_and_files_get_everything(agent):
    set_up(agent.home)
    (agent.home / "hook").write_text(agent.tokenops("fmt", "hook").stdout)
    start = f"export PATH={HOME}/bin:$PATH TOKENOPS_FMT=1\n{LOADED[agent.client]}\n"
    (agent.home / ".bashrc").write_text(start)
    diverted = 'noisy >a 2>&1; noisy | cat >b; echo "$(noisy)" >c; exec >d; noisy'
    lines = (f"PATH=~/bin:$PATH; {line}" for line in (diverted, "noisy 2>&1"))
    agent.run("Build it", *map(agent.shell, lines))

    assert [(agent.project / name).read_bytes() for name in "abcd"] == [RAW] * 4
    assert "40 lines left out" in agent.sent()
    assert "fetching part" not in agent.sent()
    rows = agent.tokenops("sql", "select kind, harness from decisions", "--json").stdout
    assert json.loads(rows) == [{"kind": "fmt", "harness": agent.client}]
