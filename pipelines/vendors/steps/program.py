"""Asking a vendor's own command, which signs its own request."""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE, STDOUT

import psutil

from ..exchange import MOST_BYTES, Answer, Call, too_large
from ..expressions import fill
from ..outcome import Failure

SECONDS = 15.0
# It gets what it needs to find its own sign-in and the network, and no other vendor's key.
PASSED_ON = re.compile(
    r"(?i)PATH|PATHEXT|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|TE?MP|XDG_\w+|\w+_PROXY|SSL_CERT_\w+|"
    r"CODEX_HOME|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA"
)
ESCAPES = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")


def located(program: str) -> str | None:
    """`AMP_CLI_PATH` and the like name a program that is not on the PATH."""
    return shutil.which(os.environ.get(f"{program.split('-')[0].upper()}_CLI_PATH") or program)


@asynccontextmanager
async def started(call: Call, stdin: int = DEVNULL) -> AsyncGenerator[asyncio.subprocess.Process]:
    """The request's program, with a deadline. It and its children end with the block."""
    program, *arguments = call.request.run
    if not (path := located(program)):
        raise Failure("not_installed", f"{program} is not installed")
    region = {"region": call.values["region"]}  # nothing from an answer becomes an argument
    env = {name: value for name, value in os.environ.items() if PASSED_ON.fullmatch(name)}
    try:
        process = await asyncio.create_subprocess_exec(
            path,
            *(fill(argument, region) or "" for argument in arguments),
            stdin=stdin,
            stdout=PIPE,
            stderr=STDOUT,
            env=env | call.request.args.get("env", {}),
            limit=MOST_BYTES,
        )
    except OSError as error:
        raise Failure("unavailable", f"{program} could not start: {error.strerror}") from None
    try:
        async with asyncio.timeout(SECONDS):
            yield process
    except TimeoutError:
        raise Failure("unavailable", f"{program} gave no answer in {SECONDS:g} s") from None
    finally:
        if process.stdin:  # a child that starts too late to be killed ends with its input
            process.stdin.close()
        if process.returncode is None:
            with suppress(psutil.Error):
                own = psutil.Process(process.pid)
                for each in [*own.children(recursive=True), own]:
                    each.kill()
        with suppress(TimeoutError):  # an orphan may hold the pipe open
            await asyncio.wait_for(process.communicate(), 1)


async def run(call: Call) -> Answer:
    """Its output without colours; JSON may follow a notice. A failing exit has the status 500."""
    program, output = call.request.run[0], bytearray()
    async with started(call) as process:
        while process.stdout and (chunk := await process.stdout.read(1 << 16)):
            output += chunk
            if len(output) > MOST_BYTES:
                raise too_large(program, "printed")
        status = 500 if await process.wait() else 200
    plain = ESCAPES.sub(b"", output)
    if not call.request.text and b"{" in plain:
        plain = plain[plain.index(b"{") : plain.rfind(b"}") + 1]
    return Answer(program, plain, status)
