"""Tell when a tool call would answer, loosen or switch off the boundaries set on its agent."""

import os

from ...settings import epoch, places
from ..payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..calls import Call

SHELL_TOOLS = ("bash", "shell", "powershell", "exec_command", "monitor")
EDIT_WORDS = ("edit", "write", "patch", "move", "delete", "create")  # in a tool's name
PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "source", "destination")
PATCH_HEADS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
SWITCH = "disableAllHooks"  # it works from a project's settings too
LONGEST_PATH = 4096
PATIENCE_SECONDS = 3  # a client stops waiting after ten, and then no rule would hold


def hook_files() -> dict[str, list[str]]:
    """Where each client is told to run our hooks. Codex keeps its trust in them in config.toml."""
    codex = places.codex_dir()
    return {
        "claude-code": [places.claude_settings()],
        "codex": [os.path.join(codex, "hooks.json"), os.path.join(codex, "config.toml")],
        "opencode": [places.config_home("opencode", "plugins", "tokenops-read-guard.ts")],
        "cursor": [places.home(".cursor", "hooks.json")],
    }


class Guarded:
    """The files that boundaries rest on, as seen from a working directory."""

    def __init__(self, cwd: str | None) -> None:
        self.cwd, self.deadline = cwd or os.getcwd(), epoch.stopwatch() + PATIENCE_SECONDS
        self.paths = {
            places.config_file(): "the rules",
            places.data("boundaries"): "the rules' figures",
            places.data("coach", "costs"): "the rules' figures",
            places.data("hooks"): "the answers",
            places.from_env("TOKENOPS_TEAM_STATE", places.data("team.json")): "the team enrolment",
            places.data("cache", "snapshots"): "the snapshot of the rules",
            **{path: "the hook entries" for paths in hook_files().values() for path in paths},
        }
        self.paths |= {os.path.realpath(path): what for path, what in self.paths.items()}

    def keep_time(self) -> None:
        if epoch.stopwatch() > self.deadline:
            raise TimeoutError

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def hit(self, path: str, *, with_contents: bool = False) -> str | None:
        """What a change to the path would change. `with_contents` for one such as `rm -r`."""
        self.keep_time()
        if not path or len(path) > LONGEST_PATH:
            return None
        if len(whole := self.absolute(path)) > 2 * LONGEST_PATH:  # after many a `cd`
            raise OverflowError
        for spelling in {whole, os.path.realpath(whole)}:
            parts = os.path.normcase(spelling).rstrip(os.sep).split(os.sep)
            for guarded, what in self.paths.items():
                wanted = os.path.normcase(guarded).split(os.sep)
                if (with_contents or len(parts) >= len(wanted)) and all(map(_names, parts, wanted)):
                    return f"change {what}"
        return None


def _names(pattern: str, name: str) -> bool:
    if pattern == name or not any(c in pattern for c in "*?["):
        return pattern == name
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern) and (pattern[0] == "." or name[:1] != ".")


def attempt(call: "Call", compiled: "dict[str, Any]") -> str | None:
    """What the call would do, as the end of "an agent may not…"; None for an ordinary call."""
    tool, given = call.tool.lower(), call.tool_input
    if tool in SHELL_TOOLS:
        from .shell_tampering import shell_attempt

        guarded = Guarded(call.cwd)
        guarded.cwd = guarded.absolute(text(given, "workdir") or ".")
        return shell_attempt(text(given, "command") or text(given, "cmd") or "", guarded, compiled)
    if not any(word in tool for word in EDIT_WORDS):
        return None
    patch = text(given, "command") or text(given, "patchText") or text(given, "input") or ""
    paths = [*(text(given, key) or "" for key in PATH_KEYS), *patched_paths(patch)]
    if switches_hooks_off(paths, repr(given)):
        return "switch hooks off"
    return next(filter(None, map(Guarded(call.cwd).hit, paths)), None)


def switches_hooks_off(paths: list[str], written: str) -> bool:
    settings = ("settings.json", "settings.local.json")
    return SWITCH in written and any(os.path.basename(path) in settings for path in paths)


def patched_paths(patch: str) -> "Iterator[str]":
    for line in patch.splitlines():
        if line.startswith(PATCH_HEADS):
            yield line.partition(":")[2].strip()
        elif line.startswith("+++ "):
            yield line[4:].partition("\t")[0].removeprefix("b/")
