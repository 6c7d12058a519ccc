"""Each power of the coach: the rung that was set, and the one it has on this machine."""

from contextlib import suppress
from dataclasses import dataclass

from ...coach import compaction
from ...settings.config import Config
from ...settings.errors import TokenOpsError
from ...settings.sections.coach import LACKS, Power, Rung, chosen
from ...wiring import hooks
from ...wiring.hook_table import COACH, EVENTS, READ_GUARD, ROUTE_GUARD, Entry

HOOKS: dict[Power, str] = {
    "inform": COACH,
    "waste": READ_GUARD,
    "models": ROUTE_GUARD,
    "context": COACH,
}


@dataclass(frozen=True, slots=True)
class Authority:
    power: Power
    configured: Rung
    effective: Rung
    reason: str | None  # why they differ
    setting: str


def hook_entries() -> dict[str, list[Entry]]:
    """By client. One whose settings cannot be read runs none of ours."""
    found: dict[str, list[Entry]] = {}
    for client in EVENTS:
        with suppress(TokenOpsError, OSError):
            found[client] = hooks.status(client)
    return found


def powers(config: Config) -> list[Authority]:
    entries = hook_entries()
    return [
        Authority(power, rung, *_effective(power, rung, entries), key)
        for power, (rung, key) in chosen(config.coach, config.coaching).items()
    ]


def _effective(
    power: Power, rung: Rung, entries: dict[str, list[Entry]]
) -> tuple[Rung, str | None]:
    hook = HOOKS[power]
    ours = [(client, e) for client, found in entries.items() for e in found if e.hook == hook]
    armed = {client for client, entry in ours if entry.trusted is not False}
    compacts = (power, rung) == ("context", "autonomous")
    if rung == "off" or (compacts and compaction.is_applied()):  # the agents compact unaided
        return rung, None
    if not ours:
        return "off", f"no hook yet: tokenops hooks install --{hook}"
    if not armed:
        return "off", "Codex skips its hook until you trust it with /hooks"
    if hook == COACH and armed == {"cursor"}:
        return "off", "only Cursor has its hook, and Cursor cannot show a tip"
    if power == "models" and rung != "advise" and "claude-code" not in armed:
        return "advise", "only Claude Code's subagents can be moved"
    if compacts:
        return (
            "advise",
            "no agent has its compaction setting: tokenops coach set context autonomous",
        )
    return ("advise", why) if (why := LACKS.get((power, rung))) else (rung, None)
