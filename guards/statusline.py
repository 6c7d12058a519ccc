"""`tokenops statusline`: Claude Code's JSON in, a line out. It runs at every redraw."""

import json
import os

from ..settings import epoch, notes, snapshot
from . import context, limits, open_tip, segments
from .payload import field, number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

BROKEN = "config error: tokenops config show"


def output(
    given: bytes, wrapped: str | None, compile_snapshot: "Callable[[], dict[str, Any]]"
) -> bytes:
    """Our line above the user's own. A failure of either leaves the other."""
    ours = _safely(lambda: _ours(given, compile_snapshot))
    return ours + _safely(lambda: _theirs(given, wrapped))


def _safely(draw: "Callable[[], bytes]") -> bytes:
    try:
        drawn = draw().rstrip(b"\r\n")
    except Exception:
        return b""
    return drawn and drawn + b"\n"


def _theirs(given: bytes, command: str | None) -> bytes:
    if not command:
        return b""
    from .wrapped import output_of

    return output_of(command, given)


def _ours(given: bytes, compile_snapshot: "Callable[[], dict[str, Any]]") -> bytes:
    if not (payload := notes.parsed(given)):
        return b""
    now = epoch.seconds()
    config = snapshot.current(now) or compile_snapshot()
    if not config["enabled"]:
        return b""
    style = segments.Style(config, now, colour=not os.environ.get("NO_COLOR"))
    if isinstance(tasks := payload.get("tasks"), list):
        rows = ({"id": text(t, "id"), "content": segments.subagent(style, t)} for t in tasks)
        return "\n".join(json.dumps(row) for row in rows if all(row.values())).encode()
    tip = open_tip.shown(text(payload, "session_id") or "", config, now)
    lines = _line(payload, style) + segments.tip(style, tip)
    return lines.encode()  # Claude Code reads UTF-8, whatever the locale


def _line(payload: object, style: segments.Style) -> str:
    figures = limits.newest(payload, style.now, storing=style.snapshot["storing"])
    model = text(payload, "model", "display_name") or text(payload, "model", "id")
    covered = any(limits.MINUTES[name] for name in figures)  # only a plan has windows
    return style.join(
        segments.model(style, model, text(payload, "effort", "level")),
        *(segments.limit(style, *each, bar=at == 0) for at, each in enumerate(figures.items())),
        _context(payload, style),
        segments.cache(style, field(payload, "prompt_cache")),
        segments.cost(style, number(payload, "cost", "total_cost_usd"), covered=covered),
        style.paint(BROKEN, segments.RED) if style.snapshot["broken"] else None,
    )


def _context(payload: object, style: segments.Style) -> str | None:
    if context.just_compacted(payload):
        return "ctx compacted"
    return segments.context(style, *used) if (used := context.fullness(payload)) else None
