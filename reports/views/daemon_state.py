from collections.abc import Iterator

from rich.console import RenderableType

from ..daemon_state import DaemonState
from .parts import indented, title


def view(result: DaemonState) -> Iterator[RenderableType]:
    yield title("Daemon", result.state.replace("_", " "))
    if result.started_at:
        since = f"{result.started_at.astimezone():%Y-%m-%d %H:%M}"  # the config may not load
        how = f"by {result.manager}" if result.supervised else "by hand"
        yield indented(f"{result.url}, pid {result.pid}, started {how} {since}")
        yield indented(f"version {result.version}")
    yield indented(f"unit: {result.unit or 'none installed'}")
    if result.installed or result.started_at:
        yield indented(f"log: {result.log}")
