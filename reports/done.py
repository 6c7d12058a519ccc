"""The result of a command that changes one setting, and has no view of its own."""

from collections.abc import Iterable
from typing import NamedTuple


class Done(NamedTuple):
    changed: bool  # False if it was so already
    result: object  # what was set or removed, for a script
    messages: list[str]  # the same, for a person
    warnings: Iterable[str] = ()  # may be worked out only once the messages are printed
