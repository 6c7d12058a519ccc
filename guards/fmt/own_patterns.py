"""A user's regular expressions. One such as `(a+)+$` can take hours over a short line."""

import re
import signal
import sys
from threading import current_thread, main_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

LINE_SECONDS = 0.5  # of the processor's time


def _give_up(*_: object) -> None:
    raise TimeoutError


class OwnPatterns:
    """Whether any is in a line. Once a line has taken too long, each gets the answer `in_doubt`."""

    def __init__(self, patterns: "Sequence[str]", *, in_doubt: bool) -> None:
        self.searches = [re.compile(pattern).search for pattern in patterns]
        self.in_doubt, self.gave_up = in_doubt, False
        self.timed = sys.platform != "win32" and current_thread() is main_thread()
        if self.timed:
            signal.signal(signal.SIGVTALRM, _give_up)

    def __call__(self, line: bytes) -> bool:
        if self.gave_up:
            return self.in_doubt
        text = line.decode(errors="replace")
        self._allow(LINE_SECONDS)
        try:
            return any(search(text) for search in self.searches)
        except TimeoutError:
            self.gave_up = True
            return self.in_doubt
        finally:
            self._allow(0)

    def _allow(self, seconds: float) -> None:
        if self.timed:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
