"""What TokenOps may do on its own, part by part."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...coach.router import idle_reason
from ...settings.config import Config, load_config, overrides
from ...settings.daemon import running
from ...settings.edits import edit_config
from ...settings.errors import Refused
from ...settings.sections.coach import Power
from .powers import Authority, powers

if TYPE_CHECKING:
    from .change_options import ModeChange

PARTS: dict[str, Power] = {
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
    parts = [_subsystem(name, held[power]) for name, power in PARTS.items()]
    warnings = [
        f"{o.variable} is set, and outranks the file." for o in overrides() if o.key == ("mode",)
    ]
    if config.mode == "active" and not up:
        warnings.append("Active mode works in the daemon, and none runs: `tokenops start`.")
    router = _router(config, up)
    return Mode(config.mode, up, [*parts, _approval(held["models"], router), router], warnings)


def check_mode(options: "ModeChange", *, actor: str) -> None:
    """Over MCP the user confirms it. The API's token alone does not show that they agree."""
    config = load_config()
    forbidding = config.model_policy.allow or config.model_policy.deny
    if actor == "api" and forbidding and (config.mode, options.mode) == ("active", "passive"):
        raise Refused(
            "Passive mode would lift model_policy from the proxy. "
            f"The user can run `{options.command()}` in a terminal."
        )


def set_mode(options: "ModeChange", *, actor: str) -> Mode:
    edit_config({"mode": options.mode}, actor=actor)
    return build()


def _subsystem(name: str, power: Authority) -> Subsystem:
    return Subsystem(name, power.configured, power.effective, power.setting, power.reason)


def _router(config: Config, up: bool) -> Subsystem:
    """In passive mode it records the routes that it would take."""
    configured = "autonomous" if config.mode == "active" else "off"
    why = idle_reason(config, daemon_runs=up)
    effective = "off" if why else configured
    return Subsystem("router", configured, effective, "mode", why if configured != "off" else None)


def _approval(models: Authority, router: Subsystem) -> Subsystem:
    """The route guard asks about subagents, and the router about routes that no rule names."""
    asking = models.effective if router.effective == "off" else models.configured
    configured, effective = (r if r == "ask" else "off" for r in (models.configured, asking))
    reason = models.reason if configured != effective else None
    return Subsystem("routing approval", configured, effective, models.setting, reason)
