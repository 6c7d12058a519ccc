"""The formatter and the level that the config gives a command."""

from .command_lines import programs
from .filtering import Filter, formatter_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Plan:
    """`config` is `optimizer.command_fmt` as plain data."""

    def __init__(
        self, argv: "Sequence[str]", config: "dict[str, Any]", level: str | None = None
    ) -> None:
        self.formatter = formatter_for(argv, config["formatters"])
        names = [name for name, _ in programs(argv)]
        # This is recorded, and only the first word is sure to be no argument.
        self.command = self.formatter.name if self.formatter else names[0]
        own = config["overrides"].get(self.command) or config["overrides"].get(names[-1])
        self.level: str = level or own or config["default"]

    def filter(self) -> Filter:
        return Filter(self.formatter, self.level)
