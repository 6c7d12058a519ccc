"""How `init` asks. With no terminal, every question takes its default."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

SKIP = "skip"


class Ask(Protocol):
    def __call__(self, question: str, default: str, read: Callable[[str], Any]) -> Any:
        """What `read` makes of the answer. Its ValueError says what would fit."""


def take_default(question: str, default: str, read: Callable[[str], Any]) -> Any:
    return read(default)


def choice(ask: Ask, question: str, choices: Sequence[str], default: str) -> str:
    def read(text: str) -> str:
        found = [each for each in choices if each.startswith(text.lower())]
        if len(found) != 1:
            raise ValueError(f"Give one of {', '.join(choices)}.")
        return found[0]

    return ask(f"{question} ({', '.join(choices)})", default, read)


def amount(ask: Ask, question: str) -> float | None:
    return ask(question, SKIP, _amount)


def _amount(text: str) -> float | None:
    if text.lower() == SKIP:
        return None
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < math.inf:
        raise ValueError("Give a number above 0, written like 1234.5, or press Enter to skip.")
    return number
