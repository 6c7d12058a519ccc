"""The boundary hook with every kind of figure to read, and a shell command to look through."""

import json

from measure import Command
from setup import scratch_home

CONFIG = """
storage: {background_refresh: false}
budgets: [{name: day, basis: tokens, window: daily, limit_tokens: 9, mode: hard, stage: enforce}]
boundaries:
  - {name: a, action: continue, when: {session_cost_usd: ">= 20"}, require: ask, stage: enforce}
  - {name: b, action: continue, when: {plan_left_pct: "< 5"}, require: ask, stage: enforce}
  - {name: c, action: spend, require: ask, stage: shadow}
"""
CALLS = {
    "Read": {"file_path": "/work/shop/cart.py"},
    "Bash": {"command": 'cd src && pytest -q "tests/a b.py" $FLAGS | tail -5 > out.txt'},
}


def boundary(bench):
    program, home = bench.bin / "tokenops", scratch_home("boundary")
    config = home / ".config/tokenops/config.yaml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text(CONFIG)
    Command([program, "boundaries", "figures"], home).run()
    for tool, given in CALLS.items():
        call = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": tool}
        stdin = json.dumps(call | {"tool_input": given}).encode()
        hook = Command([program, "boundary-guard"], home, stdin=stdin)
        assert b"permissionDecision" not in hook.output()
        bench.within(f"`boundary-guard`, {tool}", hook, "`python -c pass`", bench.python(), 2.5)
