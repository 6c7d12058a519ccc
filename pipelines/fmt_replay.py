"""Output that was captured earlier, put through `fmt`'s filters now."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import msgspec

from ..guards.boundaries.shell_commands import Script
from ..guards.fmt.filtering import passes_unchanged
from ..guards.fmt.plan import Plan
from ..guards.fmt.relay import footer
from ..guards.fmt.savings import tokens_saved
from ..settings.config import load_config
from ..settings.thresholds.findings import BYTES_PER_TOKEN
from .shell_calls import shell_calls

ANY_ID = "20270101T000000-000000000000"
SILENT = {"", "cd", "export", "set", "source", ".", "true"}
OTHER = "(other)"  # a word from a command line is never shown


def fmt_config() -> dict[str, Any]:
    return msgspec.to_builtins(load_config().optimizer.command_fmt)


def compact_size(plan: Plan, chunks: Iterable[bytes]) -> int:
    """As `fmt` prints it, which is never more than it was given."""
    sieve, raw, size = plan.filter(), 0, 0
    for chunk in chunks:
        raw, size = raw + len(chunk), size + len(sieve.feed(chunk))
    size += len(sieve.finish())
    return min(raw, size + (len(footer(sieve.dropped, ANY_ID)) if sieve.dropped else 0))


def replayed(transcripts: Iterable[str]) -> dict[str, Counter[str]]:
    """Each formatter's `runs`, `output_tokens` and `tokens_saved`.

    They are counted on the way, since loading Polars would take as long as the reading does.
    """
    treatment = lru_cache(4096)(partial(_treatment, fmt_config()))
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    seen: set[str] = set()  # a resumed session repeats its calls
    for call in (call for path in transcripts for call in shell_calls(path)):
        if call.id in seen:
            continue
        seen.add(call.id)
        name, plan = treatment(call.line)
        raw, tally = call.output.encode(errors="replace"), tallies[name]
        tally["runs"] += 1
        tally["output_tokens"] += len(raw) // BYTES_PER_TOKEN
        if plan and not call.failed:
            tally["tokens_saved"] += tokens_saved(len(raw), compact_size(plan, [raw]))
    return tallies


def _treatment(config: dict[str, Any], line: str) -> tuple[str, Plan | None]:
    """The formatter that a line's output counts under, and its plan if it would be compressed."""
    if not (words := _sole_command(line)) or not (plan := Plan(words, config)).formatter:
        return OTHER, None
    return plan.command, None if passes_unchanged(words) else plan


def _sole_command(line: str) -> list[str] | None:
    """Only the output of a line with one command that prints is known to be that command's."""
    printing = (each.words for each in Script({}, {}).commands(line) if each.program not in SILENT)
    try:
        first, second = next(printing, None), next(printing, None)
    except (OverflowError, RecursionError):  # too involved to read
        return None
    return None if second else first
