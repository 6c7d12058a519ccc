"""Rate-limit headers as readings."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from math import isfinite
from typing import NamedTuple

from ...pipelines.readers.rows import from_seconds, time_of


class Limit(NamedTuple):
    provider: str
    kind: str
    series: str
    window_minutes: int | None
    used_percent: float
    resets_at: int | None


class PlanWindow(NamedTuple):
    """Named as the agent's own files name it, so that the two make one series."""

    provider: str
    series: str
    prefix: str
    used: str
    percent_per_unit: int
    reset: str
    minutes: int | None = None  # else a header says


CLAUDE, CODEX = ("utilization", 100, "reset"), ("used-percent", 1, "reset-at")
PLAN_WINDOWS = (
    PlanWindow("anthropic", "claude", "anthropic-ratelimit-unified-5h-", *CLAUDE, 300),
    PlanWindow("anthropic", "claude", "anthropic-ratelimit-unified-7d-", *CLAUDE, 10_080),
    PlanWindow("openai", "codex", "x-codex-primary-", *CODEX),
    PlanWindow("openai", "codex", "x-codex-secondary-", *CODEX),
)
# A key's own limits: the series, and its headers for the limit, the remainder and the reset.
KEY_LIMITS = [
    (series, *(form.format(series=series, part=part) for part in ("limit", "remaining", "reset")))
    for form in ("anthropic-ratelimit-{series}-{part}", "x-ratelimit-{part}-{series}")
    for series in ("requests", "tokens", "input-tokens", "output-tokens")
]


def limits_in(headers: Mapping[str, str], provider: str) -> Iterator[Limit]:
    for window in PLAN_WINDOWS:
        if (used := _number(headers.get(window.prefix + window.used))) is None:
            continue
        percent = round(used * window.percent_per_unit, 6)
        minutes = window.minutes or _number(headers.get(window.prefix + "window-minutes"))
        if minutes and minutes < 10**6 and percent < 1000:
            reset = from_seconds(_number(headers.get(window.prefix + window.reset)))
            share = min(percent, 100)
            yield Limit(window.provider, "window", window.series, int(minutes), share, reset)
    for series, limit, remaining, reset in KEY_LIMITS:
        most, left = _number(headers.get(limit)), _number(headers.get(remaining))
        if most and left is not None:
            share = round(100 * max(most - left, 0) / most, 6)
            yield Limit(provider, "rate_limit", series, None, share, _moment(headers.get(reset)))


def _number(text: str | None) -> float | None:
    if not text:
        return None
    try:
        value = float(text)
    except ValueError:
        return None
    return value if isfinite(value) and value >= 0 else None


def _moment(text: str | None) -> int | None:
    try:
        return time_of(datetime.fromisoformat(text or ""))
    except ValueError:
        return None
