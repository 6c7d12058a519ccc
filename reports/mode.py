"""What TokenOps may do on its own, part by part."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..settings.config import load_config, overrides
from ..settings.daemon import running
from ..settings.edits import edit_config
from .powers import Authority, powers

if TYPE_CHECKING:
    from .coach_change_options import ModeChange

PARTS = {
    "coaching": "inform",
    "smart routing": "models",
    "read guard": "waste",
    "compaction": "context",
}


@dataclass(frozen=True, slots=True)
class Subsystem:
    name: str
    configured: str
    effective: str
    setting: str
    reason: str | None


@dataclass(frozen=True, slots=True)
class Mode:
    mode: str
    daemon_running: bool
    subsystems: list[Subsystem]
    warnings: list[str]


def build(options: object = None) -> Mode:
    config, up = load_config(), running() is not None
    held = {each.power: each for each in powers(config)}
    parts = [
        Subsystem(name, each.configured, each.effective, each.setting, each.reason)
        for name, power in PARTS.items()
        for each in held.values()
        if each.power == power
    ]
    warnings = [
        f"{o.variable} is set, and outranks the file." for o in overrides() if o.key == ("mode",)
    ]
    if config.mode == "active" and not up:
        warnings.append("Active mode works in the daemon, and none runs: `tokenops start`.")
    return Mode(config.mode, up, [*parts, _approval(held["models"])], warnings)


def set_mode(options: "ModeChange", *, actor: str) -> Mode:
    edit_config({"mode": options.mode}, actor=actor)
    return build()


def _approval(models: Authority) -> Subsystem:
    configured, effective = (
        r if r == "ask" else "off" for r in (models.configured, models.effective)
    )
    reason = models.reason if configured != effective else None
    return Subsystem("routing approval", configured, effective, models.setting, reason)
