"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from typing import Any

from ..settings import clock, rates

INPUTS: dict[str, Callable[..., Any]] = {
    "now": clock.now,
    "rate_card": rates.rate_card,
}
