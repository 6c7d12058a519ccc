from collections.abc import Iterator
from datetime import datetime

from rich.console import RenderableType

from ...settings.errors import TokenOpsError
from ..views.parts import indented, local_time, title
from .daemon_state import DaemonState


def view(result: DaemonState) -> Iterator[RenderableType]:
    yield title("Daemon", result.state.replace("_", " "))
    if result.started_at:
        how = f"by {result.manager}" if result.supervised else "by hand"
        yield indented(f"{result.url}, pid {result.pid}, started {how} {when(result.started_at)}")
        yield indented(f"version {result.version}")
    yield indented(f"unit: {result.unit or 'none installed'}")
    if result.installed or result.started_at:
        yield indented(f"log: {result.log}")


def when(at: datetime | None) -> str:
    try:
        return local_time(at, "none yet")
    except TokenOpsError:  # the config, which names the zone, does not load
        return f"{at:%Y-%m-%d %H:%M} UTC"
