"""A home with a marker in all that is private, and an MCP client of the real server."""

import os
import sys

from mcp import Client, StdioServerParameters
from repos import START, Repo

from lines import CLAUDE, claude_call, claude_prompt, claude_reply, claude_result, write
from support import CAPTURES, MINUTE, install
from tokenops.reports.work import outcome
from tokenops.settings import spool, tasks
from tokenops.settings.edits import edit_config

MARKER, SECRET = "zzprivate", "sk-zzsecret-0123456789abcdef"
DECISION = "decision:0123456789ab"


def furnish(home):
    """Codex's capture brings a plan and its windows."""
    install(CAPTURES / "codex-0.177.4", home)
    repo = Repo.new(home.resolve() / f"{MARKER} code/shop")
    (repo.path / "CLAUDE.md").write_text("Be brief.\n" * 50)
    edited = {"file_path": str(repo.path / f"{MARKER}.py")}
    records = []
    for n in range(4):
        line = {"cwd": str(repo.path), "gitBranch": f"{MARKER}-branch", "at": START + n * MINUTE}
        records += [
            claude_prompt(f"fix the {MARKER} prompt please", **line),
            claude_call(f"edit{n}", "Edit", edited, **line),
            claude_result(f"edit{n}", "ok", **line),
            claude_reply(f"reply{n}", content=[{"type": "text", "text": MARKER}], **line),
        ]
    write(home / f"{CLAUDE}-{MARKER}/s1.jsonl", *records, b'{"output_tokens": \n')
    write(home / CLAUDE / "s2.jsonl", claude_reply("loose", session="s2", cwd=f"/{MARKER}/a b"))
    repo.commit(10, f"{MARKER}.py", subject=f"Fix the {MARKER} subject")
    tasks.start(f"{MARKER} task")
    outcome.record(outcome.Work("job", "s1"), "achieved", "human", f"{MARKER} caveat", None)
    spool.append("decisions", id=DECISION, kind="reread", stage="shadow", evidence="{}")
    rule = {"dir": f"{repo.path}/**", "tags": {"project": "shop"}}
    budget = {"name": "month", "basis": "equivalent", "limit_usd": 5}
    settings = {"allocation.rules": [rule], "budgets": [budget], "otel.headers": {"key": SECRET}}
    edit_config(settings, actor="cli")


def mcp_client(**how):
    command = ["-P", "-m", "tokenops.cli", "serve"]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    return Client(server, **how)
