"""`--watch`: answer again and again until interrupted."""

import io
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from shutil import get_terminal_size
from typing import Any

from ..settings import clock

TICK_SECONDS = 0.2


class Page(io.TextIOWrapper):
    """Holds what is drawn for a terminal, colours and all."""

    def isatty(self) -> bool:
        return True


def keep_drawing(
    answer: Callable[[], Any], draw: Callable[[Any], None], seconds: float, *, screen: bool
) -> None:
    """With `screen`, a terminal is redrawn in place. Otherwise each answer follows the last."""
    from ..reports.views.terminal import console

    out, result = console(), answer()
    screen = screen and out.is_terminal and not out.is_dumb_terminal
    with suppress(KeyboardInterrupt), out.screen() if screen else nullcontext():
        due = clock.stopwatch() + seconds
        while True:
            size = get_terminal_size()
            if screen:
                with redirect_stdout(page := Page(io.BytesIO(), out.encoding, "replace")):
                    draw(result)
                page.seek(0)
                top = page.read().splitlines()[: size.lines]  # the cards must not scroll away
                out.clear()
                sys.stdout.write("\n".join(top))
            else:
                draw(result)
            sys.stdout.flush()
            while clock.stopwatch() < due and not (screen and get_terminal_size() != size):
                time.sleep(TICK_SECONDS)
            if clock.stopwatch() >= due:
                result, due = answer(), clock.stopwatch() + seconds
