"""Proxied responses that make a total too low."""

import polars as pl

from ...pipelines.runner import Run
from ..words import count


def uncounted(run: Run, **only: str) -> int:
    return run["uncounted_responses"].filter(True, **only).select(pl.len()).collect().item()


def caution(responses: int) -> list[str]:
    said = (
        f"These totals are too low: the usage of {count(responses, 'proxied response')} is not "
        "all known. `tokenops provider list` says whose."
    )
    return [said] if responses else []
