"""Words for the replay, which `plan advise` and its finding share."""

from collections.abc import Iterator

from ...settings.thresholds.advice import FEWEST_METERED_DAYS, MOST_UNPRICED_SHARE
from ...wiring.hooks import status_line_installed
from ..finding_words import Figures, Words
from ..words import count, dollars, duration

READINGS_FROM = {
    "anthropic": "Claude Code gives them to the status line: run `tokenops statusline install`.",
    "openai": "Codex writes them to its sessions when you are signed in with ChatGPT.",
}
UNSEEN_WINDOW = "a 5-hour limit that your readings cannot test"


def option_name(display: str, overflow: bool) -> str:
    return f"{display} + overflow" if overflow else display


def window_name(name: str) -> str:
    return name[:1].lower() + name[1:]


def reason(advice: Figures, options: list[Figures]) -> str:
    now = next(option for option in options if option["current"])
    name, saves = option_name(advice["display"], advice["overflow"]), advice["saves_usd"]
    if advice["action"] == "stay":
        verdict = (
            "Nothing that fits would have cost enough less to be worth a move."
            if now["acceptable"]
            else "No larger tier would have kept you working, and nothing cheaper fits."
        )
        return f"{verdict} On {now['display']} {_how_it_went(now)}."
    price = f"{dollars(abs(saves))} a month {'less' if saves > 0 else 'more'}"
    caveat = f" It has {UNSEEN_WINDOW}." if advice["floor"] and not advice["overflow"] else ""
    return (
        f"{name} would have cost {price}, with {_lockouts(advice['lockouts'])}.{caveat} "
        f"On {now['display']} {_how_it_went(now)}."
    )


def why_not(seat: Figures) -> str:
    provider = seat["provider"]
    if seat["plan"] is None:
        return f"No plan is set. Name yours with `tokenops plan set {provider} PLAN`."
    if seat["family"] is None:
        return f"{seat['display'] or seat['plan']} is not modelled as a multiple of other tiers."
    source = READINGS_FROM.get(provider, "No client on this machine reports them.")
    if provider == "anthropic" and status_line_installed():
        source = "The status line is installed, and records them as you work."
    return f"There are no window readings to replay in these days. {source}"


def notes(span: Figures, options: list[Figures]) -> Iterator[str]:
    if span["confidence"] == "low":
        yield "Confidence is low until the readings cover two weeks and two weekly windows."
    if span["ran_out"]:
        yield (
            "You ran out in this time. Work that was refused left no readings, so every tier's "
            "peak and every metered price is a floor."
        )
    if floors := [each["display"] for each in options if each["floor"] and not each["overflow"]]:
        yield (
            f"{' and '.join(floors)} {'has' if len(floors) == 1 else 'have'} {UNSEEN_WINDOW}, as "
            "you were on a plan with none. Lockouts marked + are a floor."
        )
    if span["api_equivalent_usd"] is None:
        yield (
            "Since the first reading, no recorded, priced turn ran on the plan, so metered "
            "prices are unknown."
        )
        return
    if span["days"] < FEWEST_METERED_DAYS:
        yield f"Metered prices rest on under {FEWEST_METERED_DAYS} days: too few to recommend them."
    if unpriced := span["unpriced_turns"]:
        too_many = unpriced > MOST_UNPRICED_SHARE * span["turns"]
        left_out = f"Prices marked + leave out {unpriced:,} of {count(span['turns'], 'turn')}"
        yield f"{left_out}, with no known price{': too many to recommend them' * too_many}."


def advice_words(f: Figures) -> Words:
    caveat = f"; it has {UNSEEN_WINDOW}" if f["floor"] and not f["overflow"] else ""
    return Words(
        f"{option_name(f['display'], f['overflow'])} would save {dollars(f['saves_usd'])} a month",
        f"Against {f['current_display']} over {count(round(f['days']), 'day')}, with "
        f"{_lockouts(f['lockouts'])} (confidence {f['confidence']}){caveat}",
        "Compare the options before you change your plan.",
        "tokenops plan advise",
    )


def _lockouts(number: int) -> str:
    return count(number, "lockout") if number else "no lockouts"


def _how_it_went(option: Figures) -> str:
    if lockouts := option["lockouts"]:
        return f"you had {_lockouts(lockouts)}, {duration(option['blocked_hours'] * 3600)} in all"
    if option["peak_percent"] is None:
        return "none of the replayed windows applies"
    window = window_name(option["peak_window"])
    return f"your fullest {window} window reached {option['peak_percent']:.0f}%"
