"""How hard command output is compressed: the `optimizer.command_fmt` section."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

FMT = "fmt"  # the kind of decision
Level = Literal["conservative", "balanced", "aggressive"]
# It becomes the name of a shell function.
CommandName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]*\Z", max_length=64)]


class Drop(Struct, frozen=True):
    balanced: list[str] = []
    aggressive: list[str] = []


class OwnFormatter(Struct, frozen=True):
    command: CommandName
    aliases: list[CommandName] = []
    critical: list[str] = []
    drop: Drop = Drop()

    def __post_init__(self) -> None:
        for pattern in (*self.critical, *self.drop.balanced, *self.drop.aggressive):
            try:
                re.compile(pattern)
            except (re.error, OverflowError) as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}.") from None


class CommandFmt(Struct, frozen=True):
    default: Level = "balanced"
    overrides: dict[str, Level] = {}
    emit_events: bool = False
    formatters: list[OwnFormatter] = []
