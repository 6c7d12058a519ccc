from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table

from ..vendors.words import OFF
from ..views.findings import MARKS
from ..views.parts import indented, title
from ..words import count
from . import daemon_state_view
from .daemon_state_view import when
from .status import Status


def view(result: Status) -> Iterator[RenderableType]:
    verdict = count(len(result.blockers), "blocker") if result.blockers else "all is well"
    yield title(f"TokenOps {result.version}", verdict)
    read = [source for source, state in result.sources.items() if state == "ok"]
    if result.sources:
        yield indented(f"reading: {', '.join(read) or 'nothing'}")
        yield indented(f"last full refresh: {when(result.refreshed_at)}")
    if result.vendors:
        yield indented(f"asking vendors: {', '.join(result.vendors)}")
        yield indented(f"to stop one: {OFF.format('SOURCE')}")
    yield ""
    yield from daemon_state_view.view(result.daemon)
    for task in result.tasks:
        yield indented(f"{task.name}: {'failed' if task.error else 'ran'} {when(task.ran_at)}")
    causes = [each.cause for each in result.blockers]
    for heading, mark, lines in (
        ("Blockers", MARKS["warn"], causes),
        ("Next", "→", result.next_actions),
    ):
        if lines:
            yield ""
            yield title(heading)
            yield indented(_marked(mark, lines))


def _marked(mark: RenderableType, lines: list[str]) -> Table:
    block = Table.grid(padding=(0, 1, 0, 0))
    block.add_column(no_wrap=True)
    block.add_column(overflow="fold")
    for line in lines:
        block.add_row(mark, line)
    return block
