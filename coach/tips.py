"""What could be said at the end of a turn: pure functions from records to tips."""

from collections.abc import Iterable

from ..guards.segments import Style, inert
from ..settings.sections.context_limits import LATE_COMPACTION_TURNS
from ..settings.thresholds.tips import BUDGET_PERCENTS
from ..settings.thresholds.windows import EARLY_PERCENT, EVEN_POINTS
from .records import BUDGET, COMPACT, LIMIT, QUOTA, Limit, Session, Tip, Window

WINDOW_NAMES = {1440: "daily", 10_080: "weekly"}
LIMIT_STATES = {
    "warning": "is past its warning threshold",
    "critical": "is past its critical threshold",
    "exceeded": "is spent",
}


def tips_for(
    session: Session, windows: Iterable[Window], limits: Iterable[Limit], style: Style
) -> list[Tip]:
    """In the order in which they claim the turn's one tip."""
    found = (
        budget_tip(session, style),
        *(quota_tip(each, style) for each in sorted(windows, key=lambda w: -w.used_percent)),
        *(limit_tip(each, style) for each in sorted(limits, key=lambda w: -w.used_percent)),
        compact_tip(session),
    )
    return [tip for tip in found if tip]


def budget_tip(session: Session, style: Style) -> Tip | None:
    """For the highest step that the session has reached. Those it jumped over are not given."""
    used = round(100 * (session.usd or 0) / session.budget_usd, 6)
    percent = int(used // 100 * 100) or max((p for p in BUDGET_PERCENTS if p <= used), default=0)
    if not percent:
        return None
    spent = style.money(session.usd or 0) + "+" * bool(session.unpriced_turns)
    share = f"{used:.0f}% of its {style.money(session.budget_usd)} budget"
    step = (
        "Start a new session for the next task, or /compact first."
        if percent >= 100
        else "A /compact before the next task makes later turns cheaper."
    )
    return Tip(
        kind=BUDGET,
        key=f"{session.client}:{session.id}:{percent}",
        about=f"at {percent}% of the session budget",
        words=f"This session has used {spent} at API prices, {share}. {step}",
        short=f"past {percent}% of the session budget: /compact or start afresh",
        evidence={
            "percent": percent,
            "budget_usd": session.budget_usd,
            "budget_source": session.budget_source,
        },
        urgent=percent >= 100,
        repeat=percent > 100,
    )


def runs_out_at(window: Window, now: float) -> float | None:
    """At the pace so far, if it is clearly ahead of an even one. The glance has the same rule."""
    if window.minutes is None:
        return None
    length = window.minutes * 60
    elapsed = now - (window.resets_at - length)
    gone = 100 * elapsed / length
    if gone < EARLY_PERCENT or window.used_percent - gone < EVEN_POINTS - 0.5:
        return None
    return now - elapsed + elapsed * 100 / window.used_percent


def quota_tip(window: Window, style: Style) -> Tip | None:
    used_up = window.used_percent >= 100
    out_at = None if used_up else runs_out_at(window, style.now)
    if window.resets_at <= style.now or not (used_up or out_at):
        return None
    name = f"{_length(window.minutes)} window" if window.minutes else "spend limit"
    resets = style.when(window.resets_at)
    if out_at:
        short = f"the {name} runs out around {style.when(out_at)}"
        words = (
            f"Your plan's {name} is {window.used_percent:.0f}% used. At this pace it runs out "
            f"around {style.when(out_at)}, before its reset ({resets}). A smaller model or "
            "context makes it last."
        )
    else:
        short = f"the {name} is used up until {resets}"
        words = f"Your plan's {name} is used up until {resets}. See `tokenops glance` for others."
    state = "used_up" if used_up else "running_out"
    return Tip(
        kind=QUOTA,
        key=f"{window.provider}:{window.series}:{window.minutes}:{state}",
        about=f"about the {name}",
        words=words,
        short=short,
        evidence={
            "state": state,
            "provider": window.provider,
            "window_minutes": window.minutes,
            "used_percent": window.used_percent,
            "resets_at": window.resets_at,
            "runs_out_at": out_at,
        },
        until=window.resets_at,
        urgent=True,
    )


def limit_tip(limit: Limit, style: Style) -> Tip | None:
    if limit.resets_at <= style.now:
        return None
    name, state = f"{limit.window} budget {inert(limit.name)}", LIMIT_STATES[limit.state]
    return Tip(
        kind=LIMIT,
        key=f"{limit.name}:{limit.window}:{limit.state}",
        about=f"about the {name}",
        words=f"Your {name} {state}, at {limit.used_percent:.0f}%. See `tokenops budget list`.",
        short=f"the {name} {state}",
        evidence={
            "budget": limit.name,
            "window": limit.window,
            "state": limit.state,
            "used_percent": limit.used_percent,
        },
        until=limit.resets_at,
        urgent=limit.state == "exceeded",
    )


def compact_tip(session: Session) -> Tip | None:
    if not (session.line and session.context) or session.turns_above < LATE_COMPACTION_TURNS:
        return None
    return Tip(
        kind=COMPACT,
        key=f"{session.client}:{session.id}:{session.below_at}",
        about="to compact",
        words=f"The context is {session.context:,} tokens and has been above {session.line:,} for "
        f"{session.turns_above} turns, each of which paid to read it again. Run "
        f"/compact before the next task.",
        short="compact before the next task (/compact)",
        evidence={"line_tokens": session.line, "turns_above": session.turns_above},
    )


def saving(session: Session) -> tuple[int | None, float | None]:
    """The tokens that a compaction would remove, and what reading them costs on each turn."""
    if session.context is None:
        return None, None
    tokens, rate = max(0, session.context - session.opening_context), session.cache_read_rate
    return tokens, None if rate is None else tokens * rate / 1e6


def _length(minutes: int) -> str:
    sizes = ((1440, "day"), (60, "hour"), (1, "minute"))
    size, unit = next(each for each in sizes if minutes % each[0] == 0)
    return WINDOW_NAMES.get(minutes, f"{minutes // size}-{unit}")
