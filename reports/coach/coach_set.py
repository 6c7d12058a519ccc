"""Changing what the coach may do, and making the machine match."""

from dataclasses import dataclass
from typing import Any

from ...coach import compaction
from ...coach.compaction import Compaction
from ...settings import paths
from ...settings.config import Config, load_config, overrides
from ...settings.edits import edit_config
from ...settings.schema import dotted
from ...settings.sections.coach import (
    DELIVERIES,
    POWERS,
    PRESETS,
    Coach,
    Delivery,
    Power,
    PresetName,
    Rung,
    Verbosity,
    chosen,
    preset_in_effect,
)
from ...wiring.hooks import install_everywhere
from .powers import Authority, powers

NO_OVERRIDES = {f"coach.powers.{power}": None for power in POWERS}


@dataclass(frozen=True, slots=True)
class Hooked:
    client: str
    file: str
    hooks: list[str]
    changed: bool
    notices: list[str]
    error: str | None


@dataclass(frozen=True, slots=True)
class CoachSet:
    """The coach as it now is, and what was done to get there."""

    preset: PresetName | None
    verbosity: Verbosity
    holdout_percent: int
    powers: list[Authority]
    changed: list[str]  # config keys
    hooks: list[Hooked]
    compaction: list[Compaction]
    warnings: list[str]

    @property
    def exit_code(self) -> int:
        failed = any(each.state == "failed" for each in self.compaction)
        return int(failed or any(each.error for each in self.hooks))


def change(
    *,
    preset: PresetName | None = None,
    autonomy: Rung | None = None,
    own: dict[Power, Rung] | None = None,
    verbosity: Verbosity | None = None,
    holdout: int | None = None,
    actor: str,
) -> CoachSet:
    """All in one edit, the preset first. A preset also installs the hooks on every client."""
    changes = _migration() if autonomy or own else {}
    if preset:
        changes = preset_changes(preset)
    given = {"autonomy": autonomy, "verbosity": verbosity, "holdout": holdout}
    given |= {f"powers.{power}": rung for power, rung in (own or {}).items()}
    changes |= {f"coach.{key}": value for key, value in given.items() if value is not None}
    return _applied(changes, actor, install=bool(preset))


def preset_changes(preset: PresetName) -> dict[str, Any]:
    coach = PRESETS[preset].coach
    return _rungs_of(coach) | {"coach.verbosity": coach.verbosity}


def switch_off(*, actor: str) -> CoachSet:
    return _applied(_rungs_of(Coach("off")), actor)


def set_delivery(level: Delivery, *, actor: str) -> CoachSet:
    return _applied({**NO_OVERRIDES, "coach.autonomy": None, "coaching.delivery": level}, actor)


def migrate(*, actor: str) -> CoachSet:
    return _applied(_migration(), actor)


def _migration() -> dict[str, Any]:
    """The changes that say in `coach` what `coaching.delivery` says now."""
    config = load_config()
    if not (level := config.coaching.delivery):
        return {}
    return _rungs_of(DELIVERIES[level]) if delivery_decides(config) else {"coaching.delivery": None}


def delivery_decides(config: Config) -> bool:
    return chosen(config.coach, config.coaching)["inform"].key == "coaching.delivery"


def _rungs_of(coach: Coach) -> dict[str, Any]:
    own = {f"coach.powers.{power}": getattr(coach.powers, power) for power in POWERS}
    return {"coach.autonomy": coach.autonomy, **own, "coaching.delivery": None}


def _applied(changes: dict[str, Any], actor: str, *, install: bool = False) -> CoachSet:
    changed = [dotted(each.key) for each in edit_config(changes, actor=actor)]
    config = load_config()
    hooked = [
        Hooked(each.client, paths.tilde(each.file), *each[2:])
        for each in (install_everywhere(actor=actor) if install else ())
    ]
    compacting = compaction.follow(config, actor=actor)
    warnings = [
        f"{each.variable} is set, and outranks the file."
        for each in overrides()
        if dotted(each.key) in changes
    ]
    return CoachSet(
        preset_in_effect(config.coach, config.coaching),
        config.coach.verbosity,
        config.coach.holdout,
        powers(config),
        changed,
        hooked,
        compacting,
        warnings,
    )
