"""How a piece of work turned out, as it is kept: one event for each assessment."""

from typing import Literal, get_args

EVENT = "outcome"
Result = Literal["achieved", "partial", "not_achieved"]
Strength = Literal["self_report", "verifier", "human"]  # weakest first
RESULTS: tuple[str, ...] = get_args(Result)
STRENGTHS: tuple[str, ...] = get_args(Strength)
