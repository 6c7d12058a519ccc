from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

if TYPE_CHECKING:
    from ..findings import Finding  # loads Polars, which `status` does without

MARKS = {
    "warn": Segment("▲", Style(color="red")),
    "notice": Segment("●", Style(color="yellow")),
    "info": Segment("·", Style(dim=True)),
}


class Marked(NamedTuple):
    """Lines that hang from a mark. A table would do, but takes a millisecond to lay out."""

    mark: Segment
    body: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        inside = options.update_width(max(1, options.max_width - 2))
        for at, line in enumerate(console.render_lines(self.body, inside, pad=False)):
            yield from (Segment(" ") if at else self.mark, Segment(" "), *line, Segment.line())


def finding_block(finding: "Finding", *details: Text) -> RenderableType:
    lines = [Text(finding.title, "bold"), Text(finding.evidence), *details]
    lines.append(Text(f"→ {finding.action}"))
    if finding.command:
        lines.append(Text.assemble("fix: ", (finding.command, "cyan")))
    return Marked(MARKS[finding.level], Group(*lines))
