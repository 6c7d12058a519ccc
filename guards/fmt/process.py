"""The wrapped command as a process: started, signalled and ended as if we were not there."""

import errno
import os
import signal
import sys

from .streams import say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

ENDING = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
FORWARDED = (*ENDING, "SIGUSR1", "SIGUSR2", "SIGALRM")


def become(argv: list[str]) -> "NoReturn":
    """Replace this process, or fail with the code that a shell would give."""
    try:
        if sys.platform == "win32":
            import shutil
            import subprocess

            os._exit(subprocess.call([shutil.which(argv[0]) or argv[0], *argv[1:]]))
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these for itself
            signal.signal(number, signal.SIG_DFL)
        _undo_locale()
        _execute(argv)
    except OSError as error:
        missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
        say(f"{argv[0]}: {'command not found' if missing else error.strerror}")
        os._exit(127 if missing else 126)


def _execute(argv: list[str]) -> "NoReturn":
    """As `os.execvp`, which passes over a script with no #! line where a shell runs it."""
    folders = [""] if "/" in argv[0] else os.environ.get("PATH", os.defpath).split(":")
    failure = OSError(errno.ENOENT, "")
    for program in (os.path.join(folder, argv[0]) for folder in folders if argv[0]):
        try:
            os.execv(program, argv)
        except OSError as error:
            if error.errno == errno.ENOEXEC:
                os.execv("/bin/sh", ["sh", program, *argv[1:]])
            if os.path.exists(program):
                failure = error
    raise failure


def _undo_locale() -> None:
    """In the C locale Python sets LC_CTYPE. Only Linux can say whether it was there before."""
    if os.environ.get("LC_CTYPE") == "C.UTF-8" and os.path.exists("/proc/self/environ"):
        with open("/proc/self/environ", "rb") as file:
            given = [each for each in file.read().split(b"\0") if each.startswith(b"LC_CTYPE=")]
        del os.environ["LC_CTYPE"]
        if given:
            os.environb[b"LC_CTYPE"] = given[0].partition(b"=")[2]


class Child:
    """`output` is its stdout, and its stderr where ours are one stream.

    `wakeup` has a byte to read after any signal, its own end too.
    """

    def __init__(self, argv: list[str]) -> None:
        self.told_to_end = False
        self._code: int | None = None
        self.output, inlet = os.pipe()
        self.wakeup, alarm = os.pipe()
        numbers = [getattr(signal, name) for name in FORWARDED]
        self._heeded = [n for n in numbers if signal.getsignal(n) != signal.SIG_IGN]  # see nohup
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        os.set_blocking(alarm, False)
        signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
        self._pid = os.fork()
        if not self._pid:
            if _is_one_stream():
                os.dup2(inlet, 2)
            os.dup2(inlet, 1)
            self._handle(signal.SIG_DFL)
            become(argv)
        os.close(inlet)
        self._handle(self._forward)

    def _handle(self, handler: "signal._HANDLER") -> None:  # pyright: ignore[reportPrivateUsage]
        for number in self._heeded:
            signal.signal(number, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def _forward(self, number: int, _: object) -> None:
        self.told_to_end |= signal.Signals(number).name in ENDING
        if self._code is not None:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        elif not (number in (signal.SIGINT, signal.SIGQUIT) and _has_the_keyboard()):
            try:
                os.kill(self._pid, number)
            except OSError:
                return  # it has just ended, or now runs as another user

    def code(self, *, wait: bool = False) -> int | None:
        """Negative for a signal, and None while it runs."""
        if self._code is None:
            ended, status = os.waitpid(self._pid, 0 if wait else os.WNOHANG)
            self._code = os.waitstatus_to_exitcode(status) if ended else None
        return self._code


def _is_one_stream() -> bool:
    """As after `2>&1`. Holding back only stdout would move each error away from its cause."""
    return os.path.sameopenfile(1, 2) and not os.isatty(2)


def _has_the_keyboard() -> bool:
    """If so Ctrl-C has reached the command too, and a second one would mean something else."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def leave(code: int) -> "NoReturn":
    if code < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # ours would overwrite the command's
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    os._exit(code if code >= 0 else 128 - code)
