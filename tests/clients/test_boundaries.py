"""An enforced boundary inside the real agents."""

import os
import re
import subprocess

from clients.agents import TOKENOPS

RULE = """
boundaries:
  - {name: careful, action: continue, when: {session_cost_usd: ">= 0"}, require: ask, stage: enforce}
"""  # noqa: E501


def approve(agent, id):
    ours, terminal = os.openpty()
    subprocess.run([TOKENOPS, "approve", id], env={"HOME": agent.home}, stdin=terminal, check=True)
    os.close(ours)
    os.close(terminal)


def test_a_boundary_stops_a_call_and_an_approval_lets_exactly_one_through(agent):
    agent.tokenops("hooks", "install", "--boundary", "--coach", "--client", agent.client)
    with (agent.home / ".config/tokenops/config.yaml").open("a") as config:
        config.write(RULE)
    agent.run("Say hello")  # the session now has a cost

    agent.run("Make a file", agent.shell("touch stopped"), again=True)
    (id,) = set(re.findall(r"tokenops approve (bnd-\w{12})", agent.sent()))
    approve(agent, id)
    agent.run("Make two more", agent.shell("touch first"), agent.shell("touch second"), again=True)

    made = {path.name for path in agent.project.iterdir()}
    assert made & {"stopped", "first", "second"} == {"first"}
