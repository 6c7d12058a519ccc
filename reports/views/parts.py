"""Pieces that views share."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ...pipelines.readers.registry import LABELS
from ...settings import clock, periods

GRADE_STYLES = {"A": "bold green", "B": "bold cyan", "C": "bold yellow", "F": "bold red"}


def title(text: str, detail: str = "") -> Text:
    return Text.assemble((text, "bold"), f" · {detail}" if detail else "")


def note(text: str) -> Text:
    return Text(text, "dim")


def note_if(text: str | None) -> list[Text]:
    return [note(text)] if text else []


def sections(named: Mapping[str, Iterable[RenderableType]]) -> Iterator[RenderableType]:
    """Each under its title, leaving out those with nothing in them."""
    for name, section in named.items():
        if parts := list(section):
            yield from ("", title(name), *(part and indented(part) for part in parts))


def indented(content: RenderableType, spaces: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, spaces), expand=False)


def grade(letter: str | None) -> Text:
    return Text(letter or "-", GRADE_STYLES.get(letter or "", "dim"))


def agent_label(harness: str) -> str:
    return LABELS.get(harness, harness)


def table(*headers: str, headed: bool = True) -> Table:
    """A header that starts with `>` is a column of figures: flush right, and never cut."""
    columns = [
        Column(header[1:], justify="right", no_wrap=True)
        if header.startswith(">")
        else Column(header, overflow="fold")
        for header in headers
    ]
    return Table(*columns, box=None, pad_edge=False, header_style="dim", show_header=headed)


def local_time(at: datetime | None, never: str = "-") -> str:
    return f"{at.astimezone(periods.zone()):%Y-%m-%d %H:%M}" if at else never


def no_turns(window: clock.Window) -> str:
    if window.since <= periods.EPOCH:
        return "No turns were found. `tokenops sources` shows where they are looked for."
    return "No turns in this window. Look further back with `--since all`."


def span(window: clock.Window, timezone: str | None) -> str:
    from zoneinfo import ZoneInfo  # slow to import, and most views need none

    zone = ZoneInfo(timezone) if timezone else None
    until = window.until.astimezone(zone)
    whole = window.since <= periods.EPOCH
    start = "all" if whole else f"{window.since.astimezone(zone):%Y-%m-%d %H:%M}"
    return f"{start} to {until:%Y-%m-%d %H:%M} {timezone or until.tzname()}"
