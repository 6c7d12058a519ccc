"""Run git so that it only reads: no hook, pager, helper, fetch or lock."""

import os
import subprocess

TIMEOUT_SECONDS = 20
# Set when we are called from a git hook, they would aim git at another repository.
ELSEWHERE = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE", "GIT_CONFIG"),
)
ONLY_READING = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git too old to know the line above
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
OPTIONS = ("--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")


class Unreadable(Exception):
    def __init__(self, reason: str) -> None:
        self.reason = reason


def environment(repository: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in ELSEWHERE}
    return inherited | ONLY_READING | {"GIT_CEILING_DIRECTORIES": os.path.dirname(repository)}


def git(repository: str, *arguments: str, given: str = "", may_find_nothing: bool = False) -> str:
    """`-C` and not `--git-dir`, which would skip git's check of who owns the repository."""
    try:
        done = subprocess.run(
            ["git", "-C", repository, *OPTIONS, *arguments],
            input=given.encode(),
            capture_output=True,
            env=environment(repository),
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unreadable("git_timeout") from None
    except OSError:
        raise Unreadable("git_missing") from None
    if done.returncode not in (0, int(may_find_nothing)):
        raise Unreadable("unsafe_directory" if b"safe.directory" in done.stderr else "git_failed")
    return done.stdout.decode(errors="replace")
