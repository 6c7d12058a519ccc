"""Run the status line that the user had before ours: same input, limited time, nothing left."""

import os
import select
import signal
import sys

from ..settings import epoch

SECONDS = 1.5
MOST_BYTES = 64 << 10
# Leads the command's process group, and ends it if we are killed, which closes its input.
WATCHER = "read _; kill -9 0"


def output_of(command: str, given: bytes) -> bytes:
    """What the command printed in its time."""
    if sys.platform == "win32":
        return _on_windows(command, given)
    (watched, alive), (its_input, feed), (drain, its_output) = os.pipe(), os.pipe(), os.pipe()
    watcher = _spawn(WATCHER, watched, None, group=0)
    child = _spawn(command, its_input, its_output, group=watcher)
    for handle in (watched, its_input, its_output):
        os.close(handle)
    deadline = epoch.stopwatch() + SECONDS
    printed, finished = _exchange(feed, drain, given, deadline)
    if finished and _ended(child, deadline):
        os.kill(watcher, signal.SIGKILL)  # what the command left in the background may go on
    else:
        os.killpg(watcher, signal.SIGKILL)
        os.kill(child, signal.SIGKILL)  # in case it left the group
        os.waitpid(child, 0)
    os.waitpid(watcher, 0)
    os.close(alive)
    os.close(drain)
    return printed


def _spawn(command: str, stdin: int, stdout: int | None, group: int) -> int:
    """Importing subprocess would take longer than all the rest."""
    silent = [(os.POSIX_SPAWN_OPEN, each, os.devnull, os.O_WRONLY, 0) for each in (1, 2)]
    piped = [(os.POSIX_SPAWN_DUP2, stdout, 1)] if stdout else []
    return os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", command],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, stdin, 0), *silent, *piped],
        setpgroup=group,
        setsigdef=[signal.SIGPIPE],
    )


def _exchange(feed: int, drain: int, given: bytes, deadline: float) -> tuple[bytes, bool]:
    """The output, and whether that is all of it."""
    os.set_blocking(feed, False)
    printed, feeding, finished = b"", [feed], False
    while not finished and len(printed) < MOST_BYTES and (left := deadline - epoch.stopwatch()) > 0:
        readable, writable, _ = select.select([drain], feeding, [], left)
        if writable:
            try:
                given = given[os.write(feed, given) :]
            except BrokenPipeError:
                given = b""
            if not given:
                os.close(feeding.pop())
        if readable:
            printed += (more := os.read(drain, MOST_BYTES - len(printed)))
            finished = not more
    if feeding:
        os.close(feed)
    return printed, finished


def _ended(child: int, deadline: float) -> bool:
    while not os.waitpid(child, os.WNOHANG)[0]:
        if epoch.stopwatch() > deadline:
            return False
        select.select([], [], [], 0.0005)
    return True


def _on_windows(command: str, given: bytes) -> bytes:
    import shutil
    import subprocess

    bash = os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which("bash")
    child = subprocess.Popen(
        [bash, "-c", command] if bash else command,
        shell=not bash,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    try:
        return child.communicate(given, SECONDS)[0][:MOST_BYTES]
    except subprocess.TimeoutExpired:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
        return b""
