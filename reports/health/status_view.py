from collections.abc import Iterator

from rich.console import RenderableType
from rich.segment import Segment

from ..vendors.words import OFF
from ..views.findings import MARKS, Marked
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
    if result.blockers:
        yield from ("", title("Blockers"))
    for blocker in result.blockers:
        yield indented(Marked(MARKS["warn"], blocker.cause))
    if result.next_actions:
        yield from ("", title("Next"))
    for action in result.next_actions:
        yield indented(Marked(Segment("→"), action))
