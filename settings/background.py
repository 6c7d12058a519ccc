"""Leave a `refresh` running on its own, as git leaves `gc`."""

import subprocess
import sys
from contextlib import suppress

BACKGROUND_COMMAND = (sys.executable, "-P", "-m", "tokenops.cli", "refresh", "--background")


def start_refresh(*options: str) -> None:
    silent = subprocess.DEVNULL
    detached = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(
        subprocess, "IDLE_PRIORITY_CLASS", 0
    )
    with suppress(OSError):  # the next command will try again
        child = subprocess.Popen(
            [*BACKGROUND_COMMAND, *options],
            stdin=silent,
            stdout=silent,
            stderr=silent,
            start_new_session=True,
            creationflags=detached,
        )
        child.returncode = 0  # it is meant to outlive us, so Python need not warn
