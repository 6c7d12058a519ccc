"""`context: autonomous`: have each client compact by itself, at the coach's line."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..settings import clock, notes, paths, spool
from ..settings.config import Config
from ..settings.errors import TokenOpsError
from ..settings.sections.coach import Coaching, compaction_lines, rungs
from ..wiring.clients import installed_clients
from ..wiring.json_files import Settings
from ..wiring.lent_keys import Values, lend, lent, take_back, value_at
from ..wiring.mcp import HOSTS

VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
CLAUDE_RESERVE = 33_000  # Claude Code compacts this far short of its window
OPENCODE_PERCENT = 60
OPENCODE_DAYS = 30


@dataclass(frozen=True, slots=True)
class Compaction:
    client: str
    file: str
    state: str  # set, restored, left or failed
    changed: bool
    reason: str | None = None


def _claude_code(line: int, own: Settings) -> Values:
    window = str(line + CLAUDE_RESERVE)
    theirs = "autoCompactWindow" in own or os.environ.get(VARIABLE, window) != window
    return {} if theirs else {("env", VARIABLE): window}


def _codex(line: int, own: Settings) -> Values:
    return {("model_auto_compact_token_limit",): line}


def _opencode(line: int, own: Settings) -> Values:
    """It has a limit for each model, and accepts none without the model's other sizes."""
    cache = paths.from_env("XDG_CACHE_HOME", Path.home() / ".cache")
    catalog, values = notes.read(str(cache / "opencode/models.json")), Values()
    for provider, model in sorted(_opencode_models()):
        key = ("provider", provider, "models", model, "limit")
        theirs = value_at(own, key)
        match theirs or value_at(catalog, key[1:]):
            case {"context": int(context), "output": int(output)} if context:
                most = context * OPENCODE_PERCENT // 100
                sizes = {"context": context, "input": most, "output": output}
                values |= {(*key, "input"): most} if theirs else {key: sizes}
            case _:
                pass
    return values


def _opencode_models() -> set[tuple[str, str]]:
    import sqlite3

    from ..pipelines.discovery import find_files
    from ..pipelines.readers.agent import Position
    from ..pipelines.readers.known import OPENCODE
    from ..pipelines.readers.rows import Rows, millis

    since = clock.last_days(OPENCODE_DAYS).since
    rows, oldest = Rows(activity=False, key=b"", since=millis(since)), clock.oldest_mtime_ns(since)
    for file in (file for file in find_files([OPENCODE])[0] if file.changed_ns >= oldest):
        rows.path, rows.root = file.path, file.root
        with suppress(OSError, sqlite3.Error):
            OPENCODE.read(rows, Position())
    recent = (turn for turn in rows.turns.values() if turn.at >= rows.since)
    return {(turn.provider, turn.model) for turn in recent if turn.provider and turn.model}


OWN_VALUE = "it has a value of your own"
# Each client's file, its keys, and why there may be none to write.
CLIENTS: dict[str, tuple[Callable[[], Path], Callable[[int, Settings], Values], str]] = {
    "claude-code": (paths.claude_settings, _claude_code, OWN_VALUE),
    "codex": (lambda: paths.codex_dir() / "config.toml", _codex, OWN_VALUE),
    "opencode": (
        HOSTS["opencode"].file,
        _opencode,
        f"no model used in {OPENCODE_DAYS} days has a known window and no limit of your own",
    ),
}


# The settings that `follow` depends on.
KEYS = ("coach.autonomy", "coach.powers.context", "coaching.delivery", "coaching.context_limits")


def is_wanted(config: Config) -> bool:
    return rungs(config.coach, config.coaching)["context"] == "autonomous"


def follow(config: Config, *, actor: str) -> list[Compaction]:
    """Bring the agents' files in step with the config."""
    return _apply(config.coaching, actor=actor) if is_wanted(config) else restore(actor=actor)


def _apply(coaching: Coaching, *, actor: str) -> list[Compaction]:
    """On each installed client. One that fails does not stop the next."""
    done: list[Compaction] = []
    for client in (client for client in installed_clients() if client in CLIENTS):
        file, keys, why_none = CLIENTS[client]
        lines = compaction_lines(coaching)
        line = next(at for prefix, at in lines if f"{client}:".startswith(prefix))
        try:
            changed = lend(file(), partial(keys, line))
            state = ("set", changed, None) if lent(file()) else ("left", changed, why_none)
        except (TokenOpsError, OSError) as error:
            state = ("failed", False, str(error))
        done.append(Compaction(client, paths.tilde(file()), *state))
    return _audited(done, actor)


def restore(*, actor: str) -> list[Compaction]:
    """Take out what we wrote. Clients that had nothing of ours are not listed."""
    done: list[Compaction] = []
    for client, (file, _, _) in CLIENTS.items():
        try:
            if take_back(file()):
                done.append(Compaction(client, paths.tilde(file()), "restored", True))
        except (TokenOpsError, OSError) as error:
            done.append(Compaction(client, paths.tilde(file()), "failed", False, str(error)))
    return _audited(done, actor)


def is_applied() -> bool:
    """Whether any client compacts where the coach told it to."""
    for file, _, _ in CLIENTS.values():
        with suppress(TokenOpsError, OSError):
            if lent(file()):
                return True
    return False


def _audited(done: list[Compaction], actor: str) -> list[Compaction]:
    for each in (each for each in done if each.changed):
        spool.record_event("compaction_change", each.file, actor, state=each.state)
    return done
