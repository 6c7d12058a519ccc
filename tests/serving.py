"""A real daemon on a free loopback port, in the test's home."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from tokenops.settings import daemon

START = [sys.executable, "-P", "-m", "tokenops.cli", "start"]
QUIET = {"TOKENOPS_LISTEN": "127.0.0.1:0", "TOKENOPS_PRICING_REFRESH_DISABLED": "true"}


class Served(NamedTuple):
    url: str
    token: str


def until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


@contextmanager
def running_daemon(command=START, **env):
    """Yields its URL and token. An empty variable is unset, so that the config file decides."""
    with subprocess.Popen(command, env=os.environ | QUIET | env) as process:

        def answering():
            assert process.poll() is None, "the daemon ended"
            return (info := daemon.running()) and daemon.healthy(info) and info

        try:
            info = until(answering)
            yield Served(info.local_url, info.dashboard_token)
        finally:
            process.terminate()
