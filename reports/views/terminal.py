"""Put a view on the terminal. Text from a transcript is never markup or an escape sequence."""

import dataclasses
import os
from collections.abc import Callable, Iterable
from typing import Any, Literal

import msgspec
from rich.console import Console, RenderableType
from rich.segment import Segment, SegmentLines
from rich.text import Text

from ..words import printable
from .parts import note

Color = Literal["auto", "always", "never"]


def console(color: Color = "auto", *, stderr: bool = False) -> Console:
    plain = color == "never" or (color == "auto" and bool(os.environ.get("NO_COLOR")))
    forced = color == "always"
    basic = forced and os.environ.get("TERM", "dumb") in ("dumb", "unknown")
    columns = os.environ.get("COLUMNS", "")
    return Console(
        stderr=stderr,
        color_system=None if plain else "standard" if basic else "auto",
        force_terminal=forced or None,
        no_color=plain,
        width=(int(columns) or None) if columns.isdecimal() else None,
        markup=False,
        emoji=False,
        highlight=False,
    )


def inert(value: Any) -> Any:
    """The same result, with every string in it safe to print."""
    match value:
        case str():
            return printable(value)
        case list():
            return [inert(item) for item in value]
        case tuple():
            items = [inert(item) for item in value]
            return getattr(value, "_make", tuple)(items)
        case msgspec.Struct():
            fields = {name: inert(item) for name, item in msgspec.structs.asdict(value).items()}
            return msgspec.structs.replace(value, **fields)
        case dict():
            return {inert(key): inert(item) for key, item in value.items()}
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            fields = {f.name: inert(getattr(value, f.name)) for f in dataclasses.fields(value)}
            return dataclasses.replace(value, **fields)
        case _:
            return value


def show(
    result: Any, view: Callable[[Any], Iterable[RenderableType]], color: Color, demo: bool = False
) -> None:
    result, out = inert(result), console(color)
    if demo or getattr(result, "demo", False):
        out.print(note("DEMO: made-up sessions in a temporary folder, not your usage.\n"))
    for part in view(result):
        if isinstance(part, Text) and part.overflow == "ignore":  # one line, however long
            out.print(part, soft_wrap=True)
            continue
        lines = map(_trimmed, out.render_lines(part, pad=False))
        out.print(SegmentLines(lines, new_lines=True), crop=False)
    for warning in getattr(result, "warnings", ()):
        console(color, stderr=True).print(
            Text.assemble(("warning: ", "yellow"), warning), soft_wrap=True
        )


def _trimmed(line: list[Segment]) -> list[Segment]:
    """Without the spaces that pad a table's last column."""
    while line and not (line[-1].style and line[-1].style.bgcolor):
        *line, last = line
        if last.text.strip():
            return [*line, Segment(last.text.rstrip(), last.style)]
    return line
