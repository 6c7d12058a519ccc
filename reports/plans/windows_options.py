"""The options of `plan windows`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock
from ...settings.errors import UsageError
from .glance_options import recent


@dataclass(frozen=True, slots=True)
class WindowsOptions:
    last: Annotated[int, "How many instances of each window, from the last five weeks."] = 5

    def __post_init__(self) -> None:
        if self.last < 1:
            raise UsageError(f"--last is {self.last}. Give a number from 1 up.")

    def window(self) -> clock.Window:
        return recent()
