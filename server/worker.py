"""The process that works answers out, and the front process's handle on it.

It is started afresh, never forked, and talks in length-prefixed pickles on its standard streams.
"""

import asyncio
import os
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, Self

import psutil

from ..settings.errors import TokenOpsError

MOST_BYTES = 400 << 20  # Polars' allocator gives little back, so a larger worker is replaced
MOST_SECONDS = 300
LENGTH_BYTES = 8


class WorkerLost(TokenOpsError):
    """It was killed, or crashed, with a call in hand."""


def framed(value: Any) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(LENGTH_BYTES) + data


class Worker:
    """Takes one call at a time. It starts with the first, and again whenever it has gone."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    async def call(self, target: str, *args: Any, **kwargs: Any) -> Any:
        request = framed((target, args, kwargs))
        if self._process is None or self._process.returncode is not None:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__package__}.work"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                start_new_session=os.name == "posix",  # Ctrl-C is for the front to handle
            )
        process = self._process
        assert process.stdin
        assert process.stdout
        try:
            async with asyncio.timeout(MOST_SECONDS):
                process.stdin.write(request)
                length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
                reply = await process.stdout.readexactly(length)
        except BaseException as error:  # its reply would be taken for the next call's
            await self.stop()
            if isinstance(error, TimeoutError):
                raise TokenOpsError(f"Gave up after {MOST_SECONDS} s. Ask for less.") from None
            if isinstance(error, asyncio.IncompleteReadError | OSError | RuntimeError):
                raise WorkerLost(
                    "The worker process ended before it answered. Try again."
                ) from None
            raise
        with suppress(psutil.Error):
            if psutil.Process(process.pid).memory_info().rss > MOST_BYTES:
                await self.stop()
        failure, value = pickle.loads(reply)
        if failure:
            raise failure.__new__(failure, value)  # whatever its __init__ takes
        return value

    async def stop(self) -> None:
        """The lake loses nothing to a kill."""
        if process := self._process:
            self._process = None
            with suppress(ProcessLookupError):
                process.kill()
            assert process.stdin
            process.stdin.close()  # with no write, which uvloop refuses once the pipe has broken
            await process.communicate()


async def loaded(module: str) -> ModuleType:
    """`folder.module`, for this process. A slow import would hold up every request."""
    return await asyncio.to_thread(import_module, f"..{module}", __package__)
