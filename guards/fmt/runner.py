"""`fmt [flags] -- COMMAND`. No config is read, and no file made, until the command prints."""

import os
import select
import sys

from .filtering import LEVELS, passes_unchanged
from .process import Child, become, leave
from .streams import detach, say, send

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .plan import Plan
    from .relay import Relay

CHUNK = 1 << 16
LARGEST_PIPE = 1 << 20
SWITCHES = {
    "--raw-on-error": ("raw_on_error", True),
    "--raw-on-error=true": ("raw_on_error", True),
    "--raw-on-error=false": ("raw_on_error", False),
    "--no-raw-on-error": ("raw_on_error", False),
    "--emit": ("emit", True),
    "--no-recover": ("recover", False),
    "--quiet": ("quiet", True),
}


class Flags:
    level: str | None = None
    raw_on_error = recover = True
    emit = quiet = False

    def __init__(self, words: list[str]) -> None:
        left = iter(words)
        for word in left:
            name, equals, value = word.partition("=")
            if word in SWITCHES:
                setattr(self, *SWITCHES[word])
            elif name != "--level":
                _refuse(f"{word} is not an option. See `tokenops fmt --help`.")
            elif (level := (value if equals else next(left, "")).lower()) in LEVELS:
                self.level = level
            else:
                _refuse(f"Give --level as one of: {', '.join(LEVELS)}.")


def _refuse(why: str) -> "NoReturn":
    say(why)
    os._exit(2)


def run(words: list[str], argv: list[str], snapshot: "Callable[[], dict[str, Any]]") -> "NoReturn":
    flags = Flags(words)
    if not argv:
        _refuse("Give a command after --, as in `tokenops fmt -- git status`.")
    if sys.platform == "win32" or None in (sys.stdout, sys.stderr) or passes_unchanged(argv):
        become(argv)
    leave(Run(argv, flags, snapshot).to_the_end())


class Run:
    def __init__(
        self, argv: list[str], flags: Flags, snapshot: "Callable[[], dict[str, Any]]"
    ) -> None:
        self.argv, self.flags, self.snapshot = argv, flags, snapshot
        self.child = Child(argv)
        self.printed = False
        self.plan: Plan | None = None
        self.relay: Relay | None = None

    def to_the_end(self) -> int:
        try:
            still_open = self._pump()
            code = self.child.code(wait=True) or 0
            if self.relay:
                self.relay.close(failed=code != 0)
        except OSError as error:
            os.close(self.child.output)  # so that the command meets a closed pipe too
            lost = not isinstance(error, BrokenPipeError)
            if lost:
                say(f"{self.argv[0]}: cannot write its output: {error.strerror}")
            return self.child.code(wait=True) or int(lost)
        try:
            if still_open:
                self._hand_over()
            self._record()
        except OSError:
            pass  # a full disk loses the record, and nothing else
        return code

    def _pump(self) -> bool:
        """Until the command ends. True if something that it started still holds its stdout."""
        child, events, is_open = self.child, select.poll(), True
        for watched in (child.output, child.wakeup):
            events.register(watched, select.POLLIN)
        if not os.isatty(1):
            events.register(1, 0)  # it reports a reader that has gone
        while child.code() is None:
            seconds = self.relay.patience() if self.relay else None
            ready = dict(events.poll(None if seconds is None else seconds * 1000))
            if ready.get(1, 0) & (select.POLLERR | select.POLLHUP):
                raise BrokenPipeError
            if 1 in ready:
                events.unregister(1)  # macOS cannot poll a device
            if child.wakeup in ready:
                os.read(child.wakeup, CHUNK)
            if child.output in ready and not (is_open := bool(self._read())):
                events.unregister(child.output)
            if self.relay and child.told_to_end:
                self.relay.stop_filtering()  # a SIGKILL may follow
            elif self.relay:
                self.relay.tick()
        drained = 0
        while is_open and drained <= LARGEST_PIPE and select.select([child.output], [], [], 0)[0]:
            is_open = bool(size := self._read())
            drained += size
        return is_open

    def _read(self) -> int:
        if chunk := os.read(self.child.output, CHUNK):
            if not self.printed:
                self.printed = True
                self._prepare()
            (self.relay.feed if self.relay else send)(chunk)
        return len(chunk)

    def _prepare(self) -> None:
        """Whatever goes wrong here, the output passes unchanged."""
        from .plan import Plan
        from .recovery import Copy
        from .relay import Relay

        flags = self.flags
        try:
            config = self.snapshot()
            if config["broken"]:
                raise ValueError("The config does not load. See `tokenops config show`.")
            flags.emit = (flags.emit or config["fmt"]["emit_events"]) and config["storing"]
            self.plan = Plan(self.argv, config["fmt"], flags.level)
            sieve, copy = self.plan.filter(), Copy(recoverable=flags.recover)
            self.relay = Relay(sieve, copy, kept=flags.recover, raw_on_error=flags.raw_on_error)
        except Exception as error:
            if not flags.quiet:
                say(f"not compressed: {error}")

    def _hand_over(self) -> None:
        """A background process goes on printing, without keeping us from ending."""
        if detach():
            try:
                os.close(0)
                os.close(2)
                while chunk := os.read(self.child.output, CHUNK):
                    send(chunk)
            finally:
                os._exit(0)

    def _record(self) -> None:
        if not (self.relay and self.plan):
            return
        from .. import ledger
        from . import recovery, savings

        relay, plan, flags = self.relay, self.plan, self.flags
        saved = savings.tokens_saved(relay.raw_bytes, relay.sent_bytes)
        if relay.dropped and not flags.quiet:
            say(f"{relay.raw_bytes:,} → {relay.sent_bytes:,} bytes, about {saved:,} tokens saved")
        facts: dict[str, Any] = {"level": plan.level, "dropped_lines": relay.dropped}
        facts |= {"raw_bytes": relay.raw_bytes, "compact_bytes": relay.sent_bytes}
        if emitted := flags.emit and saved > 0:
            name = plan.formatter.name if plan.formatter else "generic"
            id = ledger.decision_id("fmt", relay.copy.id)
            ledger.decide(
                savings.session(), "fmt", "act", id=id, tokens=saved, formatter=name, **facts
            )
        if flags.recover:
            facts |= {"tokens_saved": saved, "generic_fallback": not plan.formatter}
            recovery.note(
                type="compress", id=relay.copy.id, command=plan.command, emitted=emitted, **facts
            )
