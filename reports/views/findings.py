from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ..findings import Finding

MARKS = {"warn": Text("▲", "red"), "notice": Text("●", "yellow"), "info": Text("·", "dim")}


def finding_block(finding: Finding, *details: Text) -> RenderableType:
    block = Table.grid(padding=(0, 1, 0, 0))
    block.add_column(no_wrap=True)
    block.add_column(overflow="fold")
    block.add_row(MARKS[finding.level], Text(finding.title, "bold"))
    for line in (Text(finding.evidence), *details, Text(f"→ {finding.action}")):
        block.add_row("", line)
    if finding.command:
        block.add_row("", Text.assemble("fix: ", (finding.command, "cyan")))
    return block
