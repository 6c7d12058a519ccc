"""Repositories made with `git fast-import`, and a week of sessions in fifty of them."""

import json
import subprocess
from datetime import UTC, datetime
from random import Random

ME = "me@example.com"
WEEK, YEAR = 7 * 86_400, 365 * 86_400


def make_repository(path, commits):
    """`commits` are (epoch seconds, author, files), in order. Returns their hashes."""
    git = ["git", "-C", path]
    path.mkdir(parents=True)
    subprocess.run([*git, "init", "-qb", "main"], check=True)
    subprocess.run([*git, "config", "user.email", ME], check=True)
    stream = "".join(
        f"commit refs/heads/main\ncommitter Someone <{author}> {at} +0000\ndata <<.\nfix: {n}\n.\n"
        + "".join(f"M 644 inline {file}\ndata <<.\n{n}\n.\n" for file in files)
        for n, (at, author, files) in enumerate(commits)
    )
    subprocess.run([*git, "fast-import", "--quiet"], input=stream.encode(), check=True)
    return subprocess.check_output([*git, "rev-list", "--reverse", "main"], text=True).split()


def fifty_repositories(home):
    """One has 100,000 commits over three years. The week has 4,000 turns and 500 own commits."""
    rng, now = Random(0), int(datetime.now(UTC).timestamp())
    for number in range(50):
        size, path = 200 if number else 100_000, home / f"code/r{number}"
        theirs = [(now - rng.randrange(3 * YEAR), "other@example.com") for _ in range(size - 10)]
        mine = [(now - rng.randrange(WEEK - 3600), ME) for _ in range(10)]
        commits = [
            (at, author, [f"src/p{rng.randrange(30)}/m{rng.randrange(30)}.py"])
            for at, author in sorted(theirs + mine)
        ]
        for commit, hash in zip(commits, make_repository(path, commits), strict=True):
            if commit[1] == ME:
                transcript = home / f".claude/projects/r{number}/{hash}.jsonl"
                transcript.parent.mkdir(parents=True, exist_ok=True)
                transcript.write_text("".join(_session(path, commit, hash, rng.random() < 0.5)))
    return home


def _session(path, commit, hash, prints):
    at, _, [file] = commit

    def line(kind, second, **message):
        time = datetime.fromtimestamp(at - 80 + second, UTC).isoformat()
        scope = {"sessionId": hash, "cwd": str(path), "gitBranch": "main", "timestamp": time}
        return json.dumps({"type": kind, "message": message} | scope) + "\n"

    yield line("user", 0, role="user", content="fix the totals")
    calls = [("Read", {"file_path": file})] * 4 + [("Edit", {"file_path": file})] * 3
    calls += [("Bash", {"command": "git commit -am fix" if prints else "pytest"})]
    for n, (tool, given) in enumerate(calls, 1):
        id, usage = f"{hash}{n}", {"input_tokens": 900, "output_tokens": 200}
        call = {"type": "tool_use", "id": id, "name": tool, "input": given}
        yield line("assistant", n * 10, id=id, model="claude-opus-5-6", content=[call], usage=usage)
        result = {"type": "tool_result", "tool_use_id": id, "content": f"[main {hash[:7]}] fix"}
        yield line("user", n * 10, role="user", content=[result])
