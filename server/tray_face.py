"""What the tray shows of a glance: its icon, and its lines of text."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from PIL import Image, ImageDraw

from ..reports.plans.window_words import label, left, wait
from ..settings.thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT

Json = dict[str, Any]
SIZE, OVERSAMPLED = 64, 256
RINGS = ((4, 40), (60, 40))  # how far in each begins, and its width
GREEN, AMBER, RED, GREY = "#1fb58f", "#e69a1c", "#ef5148", "#8a9296"
TRACK = "#8a929655"


def rings(glance: Json | None) -> list[float | None]:
    """The shares used of the fullest plan's longest window, and of its shortest."""
    if not (glance and glance["plans"]):
        return [None, None]
    plan = glance["plans"][0]
    used = [window["used_percent"] for window in _by_length(plan)] or [plan["spend_pct"]]
    return [used[-1], used[0] if len(used) > 1 else None]


def icon(glance: Json | None, *, stale: bool) -> Image.Image:
    """Each ring is filled to the share left, clockwise from the top."""
    image = Image.new("RGBA", (OVERSAMPLED, OVERSAMPLED))
    draw = ImageDraw.Draw(image)
    for (inset, width), used in zip(RINGS, rings(glance), strict=True):
        box = (inset, inset, OVERSAMPLED - inset, OVERSAMPLED - inset)
        draw.arc(box, 0, 360, TRACK, width)
        if used is None:
            continue
        colour = RED if used >= HIGH_PERCENT else AMBER if used >= MEDIUM_PERCENT else GREEN
        degrees = max(8, 3.6 * (100 - used))  # a sliver tells used up from unknown
        draw.arc(box, -90, degrees - 90, GREY if stale else colour, width)
    return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def limits(glance: Json) -> Iterator[str]:
    """A line for each window and spend limit, the fullest plan first."""
    now, providers = glance["now"], [plan["provider"] for plan in glance["plans"]]
    for plan in glance["plans"]:
        several = providers.count(plan["provider"]) > 1
        seat = plan.get("api_name") or label(plan["provider"], plan["account"] if several else None)
        for window in _by_length(plan):
            yield f"{seat} {window['name']}: {_window(window, now)}"
        if plan["spend_pct"] is not None:
            yield f"{seat} spend: {left(plan['spend_pct'])}"
        elif not plan["windows"]:
            yield f"{seat}: no reading"


def _by_length(plan: Json) -> list[Json]:
    """Of two of one length, the one that covers all work is nearer the end of the list."""
    return sorted(plan["windows"], key=lambda w: (w["window_minutes"] or 0, -len(w["name"])))


def _window(window: Json, now: str) -> str:
    if window["used_percent"] is None:
        return "reset"
    times = {"resets": window["resets_at"], "out": (window["pace"] or {}).get("runs_out_at")}
    ahead = (f"{what} in {_until(at, now)}" for what, at in times.items() if at)
    return ", ".join([left(window["used_percent"]), *ahead])


def _until(moment: str, now: str) -> str:
    return wait((datetime.fromisoformat(moment) - datetime.fromisoformat(now)).total_seconds())
