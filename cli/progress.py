"""A progress bar, for a read that takes long enough to wonder about."""

import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ..settings import clock

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0


@contextmanager
def progress_bar(
    label: str = "Reading transcripts",
) -> Generator[Callable[[int, int], None] | None]:
    started = clock.stopwatch()
    bar: Progress | None = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is None and done < total and clock.stopwatch() - started > QUIET_SECONDS:
            bar = stack.enter_context(_new_bar(label))
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)

    with ExitStack() as stack:
        yield update if sys.stderr.isatty() else None


def _new_bar(label: str) -> "Progress":
    from rich.progress import Progress

    from ..reports.views.terminal import console

    bar = Progress(console=console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=None)
    return bar
