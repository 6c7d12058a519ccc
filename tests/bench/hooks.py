"""The guards that run at each prompt or tool call, beside a Python that does nothing."""

import itertools
import json
import shutil

from measure import Command
from setup import ROOT

CONFIG = """
coach: {powers: {waste: autonomous, models: autonomous}}
boundaries:
  - {name: spend, action: continue, when: {session_cost_usd: ">= 20"}, require: ask, stage: enforce}
"""


def hooks(bench):
    home = ROOT / ".bench/hooks"
    shutil.rmtree(home, ignore_errors=True)
    (home / ".config/tokenops").mkdir(parents=True)
    (home / ".config/tokenops/config.yaml").write_text(CONFIG)
    (file := home / "calc.py").write_text("pass\n" * 500)
    reply = {"type": "assistant", "message": {"model": "claude-opus-5-6", "content": "x" * 2000}}
    (transcript := home / "session.jsonl").write_text(f"{json.dumps(reply)}\n" * 10_000)
    read, sessions = {"tool_input": {"file_path": str(file)}}, itertools.count()

    def command(guard, name, **changes):
        given = json.loads((ROOT / f"fixtures/payloads/claude-code/{name}.json").read_text())
        given |= {"transcript_path": str(transcript), **changes}
        return Command([bench.bin / "tokenops", guard], home, stdin=json.dumps(given).encode())

    def afresh(guard, name, after=(), **changes):
        """In a new session each time, so that the guard has to decide and record."""

        def stdin():
            session = {"session_id": f"s{next(sessions)}", **changes}
            for earlier in after:
                command(guard, earlier, **session).run()
            return command(guard, name, **session).stdin

        return Command([bench.bin / "tokenops", guard], home, stdin=stdin)

    before, done = "PreToolUse-Read", "PostToolUse-Read"
    cases = {
        "`read-guard`, a first read": (afresh("read-guard", before, **read), b""),
        "`read-guard`, after a read": (afresh("read-guard", done, [before], **read), b""),
        "`read-guard`, a refusal": (afresh("read-guard", before, [before, done], **read), b"deny"),
        "`route-guard`, no advice": (command("route-guard", "UserPromptSubmit", prompt="Hm"), b""),
        "`route-guard`, advice": (afresh("route-guard", "UserPromptSubmit"), b"sonnet"),
        "`route-guard`, a subagent": (
            afresh("route-guard", "PreToolUse-Agent", tool_input={"prompt": "List the files"}),
            b"haiku",
        ),
        "`boundary-guard`, an enforced rule": (command("boundary-guard", "PreToolUse-Bash"), b""),
    }
    for name, (ours, said) in cases.items():
        assert said in ours.output()
        bench.within(name, ours, "`python -c pass`", bench.python(), 2.5)
