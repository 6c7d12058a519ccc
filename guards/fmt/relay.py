"""What reaches stdout, and when.

Output flows until the filter first changes something. From there it is held, because a failure is
shown raw and a saving must pay for the footer. The hold ends with the command or after a few
seconds, and from then on filtered output flows. Only then is the raw output stored.
"""

import os

from ...settings import epoch
from .recovery import Copy
from .streams import detach, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .filtering import Filter

HOLD_SECONDS = 5  # Codex first looks at a running command's output after ten
HOLD_BYTES = 16 << 20
UNGUARDED_SECONDS = 0.1  # most commands end sooner, and are spared a fork
PROMPT_SECONDS = 1  # a line that stays unfinished so long may be a question
FOOTER_ROOM, LONGEST_TAIL = 120, 1 << 16


def footer(dropped: int, run_id: str | None) -> bytes:
    way_back = f"tokenops fmt recover {run_id}" if run_id else "run it again without tokenops fmt"
    return f"[{dropped} line{'s' * (dropped != 1)} left out: {way_back}]\n".encode()


def _asks(unfinished: bytes) -> bool:
    """A question, as opposed to a row of dots or the name of a slow test."""
    return b"? " in unfinished or unfinished.endswith((b"?", b": ", b"> "))


class Relay:
    def __init__(self, sieve: "Filter", copy: Copy, *, kept: bool, raw_on_error: bool) -> None:
        self.copy, self._sieve = copy, sieve
        self._kept, self._raw_on_error = kept, raw_on_error
        self.raw_bytes = self.sent_bytes = self.dropped = 0
        self._filtering = True
        self._committed = False  # whether output with lines missing has gone out
        self._shown_drops = 0  # lines that the filter dropped, and that went out raw after all
        self._tail, self._tail_at = b"", 0.0  # an unfinished line
        self._mid_line = False  # whether what went out ends inside a line
        self._bypassing = False  # the rest of a line whose start went out unfiltered
        self._held: bytearray | None = None
        self._held_at = 0.0
        self._keeper: int | None = None

    def patience(self) -> float | None:
        """Seconds until `tick` has something to do."""
        if self._held is not None:
            due = self._held_at + (UNGUARDED_SECONDS if self._keeper is None else HOLD_SECONDS)
            if _asks(self._tail):
                due = min(due, self._tail_at + PROMPT_SECONDS)
        elif self._tail:
            due = self._tail_at + PROMPT_SECONDS
        else:
            return None
        return max(0, due - epoch.stopwatch())

    def tick(self) -> None:
        if self.patience() != 0:
            return
        if self._held is None:
            self._send(self._tail)
            self._tail, self._bypassing = b"", True
        elif self._keeper is None:
            self._start_keeper()
        elif _asks(self._tail):
            self._send_raw()  # whoever answers sees all that led to the question
        else:
            self._release()

    def feed(self, chunk: bytes) -> None:
        if self._filtering and not self.copy.add(chunk):
            self.stop_filtering()  # a line that cannot be recovered is not dropped
        self.raw_bytes += len(chunk)
        if not self._filtering:
            return self._send(chunk)
        if self._bypassing:
            rest, newline, chunk = chunk.partition(b"\n")
            self._send(rest + newline)
            self._bypassing = not newline
        text = self._tail + chunk
        end = len(text) if len(text) > LONGEST_TAIL + len(chunk) else text.rfind(b"\n") + 1
        if end or not self._tail:
            self._tail_at = epoch.stopwatch()
        lines, self._tail = text[:end], text[end:]
        return self._take(lines, self._sieve.feed(lines))

    def stop_filtering(self) -> None:
        """All that is held goes out raw, and so does the rest."""
        if self._filtering and self._committed:
            self._send(self._sieve.finish(counts=False))
        elif self._held is not None:
            self._send_raw()
        self._send(self._tail)
        self._tail, self._filtering = b"", False

    def close(self, *, failed: bool) -> None:
        if failed and self._raw_on_error:
            self.stop_filtering()
        if self._filtering:
            tail, self._tail = self._tail, b""
            self._take(tail, self._sieve.feed(tail) + self._sieve.finish(counts=not failed))
        if self._held is not None:
            room = len(self._footer()) + 1 if self._sieve.dropped > self._shown_drops else 0
            self._release(room)
        self.dropped = self._sieve.dropped - self._shown_drops if self._committed else 0
        last = b"\n" * self._mid_line + self._footer()
        if self.dropped and self.sent_bytes + len(last) <= self.raw_bytes:
            self._send(last)
        if not self.dropped:  # only colours went, and no footer offers them back
            self.copy.discard()

    def _footer(self) -> bytes:
        return footer(self._sieve.dropped - self._shown_drops, self.copy.id if self._kept else None)

    def _take(self, lines: bytes, filtered: bytes) -> None:
        if self._held is None and (self._committed or filtered == lines):
            return self._send(filtered)
        if self._held is None:
            self._held, self._held_at = bytearray(), epoch.stopwatch()
        self._held += filtered
        return self._release() if self.raw_bytes - self.sent_bytes > HOLD_BYTES else None

    def _release(self, room: int = FOOTER_ROOM) -> None:
        held = bytes(self._held or b"")
        pays = self.sent_bytes + len(held) + room < self.raw_bytes - len(self._tail)
        if pays and self.copy.keep():
            self._end_hold()
            self._committed = True
            self._send(held)
        else:
            self._send_raw()

    def _send_raw(self) -> None:
        """Until a commitment, what went out is the start of the raw output."""
        self._end_hold()
        self._shown_drops = self._sieve.dropped
        while left := self.raw_bytes - len(self._tail) - self.sent_bytes:
            self._send(self.copy.read(self.sent_bytes)[:left])

    def _send(self, data: bytes) -> None:
        if data:
            send(data)
            self.sent_bytes += len(data)
            self._mid_line = not data.endswith(b"\n")

    def _start_keeper(self) -> None:
        """SIGKILL cannot be caught, so a process outside our group prints what we died holding."""
        try:
            watched, self._keeper = os.pipe()
            is_keeper = detach()
        except OSError:
            return self._release()
        if not is_keeper:
            return os.close(watched)
        try:
            os.close(self._keeper)
            if not os.read(watched, 1):
                while chunk := self.copy.read(self.sent_bytes):
                    self._send(chunk)
        finally:
            os._exit(0)

    def _end_hold(self) -> None:
        keeper, self._keeper, self._held = self._keeper, None, None
        if keeper is not None:
            try:
                os.write(keeper, b".")
            except BrokenPipeError:
                pass
            finally:
                os.close(keeper)
