"""Leave a `refresh` running on its own, as git leaves `gc`."""

import subprocess
import sys
from contextlib import suppress

TOKENOPS = (sys.executable, "-P", "-m", "tokenops.cli")
BACKGROUND_COMMAND = (*TOKENOPS, "refresh", "--background")


def start_refresh(*options: str) -> None:
    start(*BACKGROUND_COMMAND, *options)


def start(*command: str) -> None:
    silent = subprocess.DEVNULL
    detached = 0
    if sys.platform == "win32":
        detached = subprocess.DETACHED_PROCESS | subprocess.IDLE_PRIORITY_CLASS
    with suppress(OSError):  # the next command will try again
        child = subprocess.Popen(
            command,
            stdin=silent,
            stdout=silent,
            stderr=silent,
            start_new_session=True,
            creationflags=detached,
        )
        child.returncode = 0  # it is meant to outlive us, so Python need not warn
