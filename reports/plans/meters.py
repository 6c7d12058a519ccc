"""A limit as a bar, and the words beside it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil

import msgspec
from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from ...settings.thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from .headroom import PlanHeadroom, PlanWindow
from .window_words import label, left, wait

# Mid-tones: each has a contrast of at least 3 to 1 on white and on black.
GREEN, AMBER, RED = ColorTriplet(31, 157, 85), ColorTriplet(200, 128, 0), ColorTriplet(224, 68, 62)
# By the share left, so that a bar's tip has the colour of its risk.
STOPS = (
    (0, RED),
    (100 - HIGH_PERCENT, RED),
    (108 - HIGH_PERCENT, AMBER),
    (100 - MEDIUM_PERCENT, AMBER),
    (108 - MEDIUM_PERCENT, GREEN),
    (100, GREEN),
)
OLD_READING = timedelta(minutes=30)


class Meter(msgspec.Struct, frozen=True):
    """A bar of the share left, as wide as it is given."""

    used_percent: float

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        width, share = options.max_width, max(0, 100 - self.used_percent)
        cells = ceil(width * share / 100) if share < 50 else int(width * share / 100)
        full, empty = "#-" if options.ascii_only else "━─"
        if console.color_system == "truecolor" and not options.ascii_only:
            for cell in range(cells):
                shade = _shade(share * (cell + 1) / cells)
                yield Segment("█", Style(color=Color.from_triplet(shade)))
        else:
            yield Segment(full * cells, Style(color=_basic(self.used_percent)))
        yield Segment(empty * (width - cells), Style(dim=True))
        yield Segment.line()


def _shade(share: float) -> ColorTriplet:
    (low, first), (high, last) = next(
        pair for pair in pairwise(STOPS) if share <= pair[1][0] + 1e-9
    )
    return blend_rgb(first, last, min(1, (share - low) / (high - low)))


def _basic(used: float) -> str:
    return "red" if used >= HIGH_PERCENT else "yellow" if used >= MEDIUM_PERCENT else "green"


def alarm(used: float | None) -> str:
    """Only red is used for text, as a light theme's yellow cannot be read."""
    return "bold red" if used is not None and used >= HIGH_PERCENT else "bold"


def tier(plan: PlanHeadroom) -> str:
    """The plan's name without the provider's, which stands beside it."""
    return (plan.display or "").removeprefix(f"{label(plan.provider)} ").removeprefix("ChatGPT ")


def shortest_first(plan: PlanHeadroom) -> list[PlanWindow]:
    return sorted(plan.windows, key=lambda each: (each.window_minutes or 0, each.name))


def share_left(window: PlanWindow) -> str:
    used = window.used_percent
    return "reset" if used is None else "~" * window.estimated + left(used)


def until(moment: datetime, now: datetime) -> str:
    return wait(abs(moment - now).total_seconds())


def age(window: PlanWindow, now: datetime) -> str | None:
    old = window.state != "reset" and window.read_at and now - window.read_at >= OLD_READING
    return f"read {until(window.read_at, now)} ago" if old and window.read_at else None


def outlook(window: PlanWindow, now: datetime) -> str:
    if window.state == "used_up":
        return "used up"
    if not window.pace:
        return ""
    if window.pace.runs_out_at:
        return f"out in {until(window.pace.runs_out_at, now)}"
    return "lasts" if window.pace.lasts else "too early"


def lead(delta: int) -> str:
    return f"{delta:+}%" if delta else "0%"
