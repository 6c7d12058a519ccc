"""Real git repositories with a clock of their own, and the sessions that work in them.

A time is a number of minutes after `START`.
"""

import itertools
import os
import subprocess
from pathlib import Path

from lines import CLAUDE, append, claude_call, claude_prompt, claude_reply, claude_result
from support import DAY, MINUTE, NOW
from tokenops.reports.answer import answer, opened
from tokenops.reports.registry import REPORTS
from tokenops.reports.spend.options import SpendOptions
from tokenops.settings.clock import last_days
from tokenops.settings.thresholds.commits import COMMIT_TABLES

START, ME = NOW - 6 * DAY, "me@example.com"
_numbers = itertools.count()


class Repo:
    def __init__(self, path):
        self.path = path

    @classmethod
    def new(cls, path, email=ME):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-b", "main")
        if email:
            repo.git("config", "user.email", email)
        repo.commit(-60_000, "README.md")
        return repo

    def git(self, *arguments, at=0, author=ME):
        date = f"{int((START + at * MINUTE).timestamp())} +0000"
        who = {"NAME": "Someone", "EMAIL": author, "DATE": date}
        env = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in who.items()}
        command = ["git", *map(str, arguments)]
        how = {"cwd": self.path, "env": os.environ | env, "capture_output": True, "text": True}
        return subprocess.run(command, check=True, **how).stdout

    def commit(self, at, *files, subject=None, flags=(), author=ME):
        for file in files:
            (self.path / file).parent.mkdir(parents=True, exist_ok=True)
            (self.path / file).write_text(str(next(_numbers)))
        self.git("add", "--", *files)
        message = subject or f"change {next(_numbers)}"
        self.printed = self.git("commit", "-m", message, *flags, at=at, author=author)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD").strip()

    def worktree(self, path, *flags):
        self.git("worktree", "add", path, *flags)
        return Repo(path)


class Agent:
    """Each method but `asked` is one turn, under the name that it is given."""

    def __init__(self, folder, session="s1", branch=None):
        self.folder, self.line = folder, {"cwd": str(folder), "session": session}
        self.line |= {"gitBranch": branch} if branch else {}
        self.file = Path.home() / CLAUDE / f"{session}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)

    def _write(self, at, make, *arguments):
        append(self.file, make(*arguments, at=START + at * MINUTE, **self.line))
        return self

    def asked(self, at):
        return self._write(at, claude_prompt, f"please do thing {next(_numbers)}")

    def says(self, name, at):
        return self._write(at, claude_reply, name)

    def edits(self, name, at, file):
        self._write(at, claude_call, name, "Edit", {"file_path": str(self.folder / file)})
        return self._write(at, claude_result, name, "ok")

    def commits(self, name, at, printed="", failed=False):
        self._write(at, claude_call, name, "Bash", {"command": "git commit -m x"})
        return self._write(at, claude_result, name, printed, failed)


def report(**options):
    spend = next(each for each in REPORTS if each.command == "spend")
    return answer(spend, SpendOptions(**{"by": "commit"} | options))


def stage_rows(name):
    with opened(COMMIT_TABLES, last_days(7)) as context:
        return context.run[name].collect().to_dicts()


def placed():
    """Each turn's hash and basis, or the reason why it has none."""
    report()
    found = {row["turn_id"]: (row["hash"], row["basis"]) for row in stage_rows("turn_commits")}
    found |= {row["turn_id"]: row["reason"] for row in stage_rows("unplaced_turns")}
    return {turn.partition(":")[0]: where for turn, where in found.items()}
