"""The options of `mode`, and of the actions that set the mode and the coach."""

from dataclasses import dataclass
from typing import Annotated, Literal

from ...settings.errors import UsageError
from ...settings.sections.coach import Answer, Power, PresetName, Rung, Verbosity, holdout_percent
from ..action_options import command_line

ModeName = Literal["passive", "active"]
LONGEST_SNOOZE_MINUTES = 366 * 1440


@dataclass(frozen=True, slots=True)
class ModeChange:
    mode: Annotated[ModeName, "Whether the daemon may step in on live traffic."]

    def command(self) -> str:
        return command_line("mode", self.mode)


@dataclass(frozen=True, slots=True)
class CoachChange:
    preset: Annotated[PresetName | None, "Set every power, and install the hooks."] = None
    autonomy: Annotated[Rung | None, "The default for every power."] = None
    power: Annotated[Power | None, "One power, to set to `rung`."] = None
    rung: Annotated[Rung | None, "What `power` may do."] = None
    verbosity: Annotated[Verbosity | None, "How much the coach says."] = None
    holdout: Annotated[
        int | Literal["on", "off"] | None, "The percent of sessions whose tips are held, 0 to 10."
    ] = None
    tip: Annotated[Answer | None, "The user's answer to a tip or an unusual-spend finding."] = None
    tip_id: Annotated[str | None, "The tip or finding. Default: the newest tip."] = None
    snooze_minutes: Annotated[int | None, "How long a snooze lasts. Default: 240."] = None

    def __post_init__(self) -> None:
        if (self.power is None) != (self.rung is None):
            raise UsageError("Give power and rung together.")
        self.held_percent()
        if self.tip_id and not self.tip:
            raise UsageError("Give the answer in tip: ack, expected or snooze.")
        if self.snooze_minutes is not None and not (
            self.tip == "snooze" and 0 < self.snooze_minutes <= LONGEST_SNOOZE_MINUTES
        ):
            raise UsageError("snooze_minutes goes with tip=snooze, and is from 1 to a year.")
        if self.tip and self._settings():
            raise UsageError("Answer a tip or change a setting, and not both at once.")
        if not (self.tip or self._settings()):
            raise UsageError("Give a preset, autonomy, power, verbosity, holdout or tip.")

    def held_percent(self) -> int | None:
        return None if self.holdout is None else holdout_percent(str(self.holdout))

    def _settings(self) -> list[str]:
        given = {
            ("preset",): self.preset,
            ("autonomy",): self.autonomy,
            ("set", self.power or ""): self.rung,
            ("verbosity",): self.verbosity,
            ("holdout",): self.holdout,
        }
        return [command_line("coach", *k, str(v)) for k, v in given.items() if v is not None]

    def command(self) -> str:
        if not self.tip:
            return " && ".join(self._settings())
        span = {"for": self.snooze_minutes and f"{self.snooze_minutes}m"}
        return command_line("coach", "tip", self.tip, id=self.tip_id, **span)
