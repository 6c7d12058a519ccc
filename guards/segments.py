"""The status line's words: pure functions from figures to text."""

import time

from ..settings.epoch import DAY
from ..settings.snapshot import local_time
from ..settings.thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from .limits import is_over
from .payload import field, moment, number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .limits import Figure

BOLD, DIM, RED, GREEN, AMBER = 1, 2, 31, 32, 33  # the terminal's own, which suit its background
NAMES = {"five_hour": "5h", "seven_day": "wk", "spend_limit": "spend"}
CELLS = 6


class Style:
    """The user's colours, currency and clock."""

    def __init__(self, snapshot: "dict[str, Any]", now: float, *, colour: bool) -> None:
        self.snapshot, self.now, self.colour = snapshot, now, colour

    def paint(self, words: str, code: int) -> str:
        return f"\x1b[{code}m{words}\x1b[0m" if self.colour else words

    def by_use(self, words: str, used: float) -> str:
        colour = GREEN if used < MEDIUM_PERCENT else AMBER if used < HIGH_PERCENT else RED
        return self.paint(words, colour)

    def join(self, *segments: str | None) -> str:
        return self.paint(" · ", DIM).join(filter(None, segments))

    def money(self, usd: float) -> str:
        code, per_usd = self.snapshot["currency"], self.snapshot["per_usd"]
        digits = 0 if per_usd >= 100 else 2
        least = 10**-digits
        amount = max(usd * per_usd, least) if usd else 0
        shown = f"${amount:,.2f}" if code == "USD" else f"{amount:,.{digits}f} {code}"
        return "<" * (0 < usd * per_usd <= least / 2) + shown

    def when(self, at: float) -> str:
        """The time within a day, the weekday as well within six, and then the date."""
        local, ahead = local_time(self.snapshot, at), at - self.now
        form = "%H:%M" if ahead < DAY else "%a %H:%M" if ahead < 6 * DAY else f"{local.tm_mday} %b"
        return time.strftime(form, local)


def inert(words: str | None, most: int = 60) -> str:
    """Text from outside, unable to break the line or drive the terminal."""
    return "".join(c if c.isprintable() else "\ufffd" for c in (words or "")[:most])


def model(style: Style, name: str | None, effort: str | None) -> str:
    return " ".join(filter(None, (name and style.paint(inert(name), BOLD), inert(effort))))


def limit(style: Style, name: str, figure: "Figure", *, bar: bool) -> str:
    if is_over(figure, style.now):
        return f"{NAMES[name]} reset"
    used = figure["used"]
    left = 0 if used >= 100 else max(1, int(round(100 - used, 6)))  # down, as the glance does
    words = f"{NAMES[name]} {left}% left" if left else f"{NAMES[name]} used up"
    if bar:
        cells = max(round(left * CELLS / 100), left > 0)
        words = f"{'▰' * cells}{'▱' * (CELLS - cells)} {words}"
    words = style.by_use(words, used)
    if figure["limit_usd"] is not None:
        words += f" of {style.money(figure['limit_usd'])}"
    return f"{words} ↻{style.when(figure['resets_at'])}" if figure["resets_at"] else words


def context(style: Style, used: float, tokens: float | None) -> str:
    words = style.by_use(f"ctx {used:.0f}% used", used)
    if not tokens:
        return words
    size = f"{tokens / 1e6:g}M" if tokens >= 1e6 else f"{tokens / 1e3:.0f}k"
    return f"{words} of {size}"


def cache(style: Style, given: object) -> str | None:
    ratio, expires_at = number(given, "hit_ratio", most=1), moment(given, "expires_at")
    parts = [] if ratio is None else [f"{ratio:.0%} hit"]
    if expires_at and expires_at > style.now and field(given, "warm") is not False:
        left = expires_at - style.now
        span = f"{left // 60:.0f}m" if left >= 60 else f"{left:.0f}s"
        parts.append(f"cold in {span} ({style.when(expires_at)})")  # an idle line is not redrawn
    elif expires_at:
        parts.append(style.paint("cold", AMBER))
    return f"cache {', '.join(parts)}" if parts else None


def cost(style: Style, usd: float | None, *, covered: bool) -> str | None:
    return style.money(usd) + " value" * covered if usd else None


def tip(style: Style, words: str | None) -> str:
    """A line of its own."""
    return f"\n{style.paint('●', AMBER)} {inert(words, 120)}" if words else ""


def subagent(style: Style, task: object) -> str:
    tokens, size = number(task, "tokenCount"), number(task, "contextWindowSize")
    names = (text(task, key) for key in ("name", "label", "description", "agentType"))
    effort = text(task, "effort") or text(task, "effort", "level")
    return style.join(
        inert(next(filter(None, names), None)),
        model(style, text(task, "model"), effort),
        context(style, min(100 * tokens / size, 100), size) if tokens and size else None,
    )
