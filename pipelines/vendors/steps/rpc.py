"""Programs on this machine that are asked by a protocol of their own."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from subprocess import PIPE

import httpx
import psutil

from ..exchange import Answer, Call, too_large
from ..functions import parse
from ..outcome import Failure
from .program import started


async def json_lines(call: Call) -> Answer:
    """Sends `messages` in turn, waiting for the answer to each that has an id. Gives the last."""
    program, line = call.request.run[0], b""
    async with started(call, stdin=PIPE) as process:
        assert process.stdin
        assert process.stdout
        for message in call.request.args["messages"]:
            process.stdin.write(json.dumps(message).encode() + b"\n")
            while "id" in message:
                try:
                    line = await process.stdout.readline()
                except ValueError:
                    raise too_large(program, "printed") from None
                if not line:
                    raise Failure("unavailable", f"{program} ended before it answered")
                reply = parse(line.decode(errors="replace"))
                if isinstance(reply, dict) and reply.get("id") == message["id"]:
                    if "error" in reply:
                        return Answer(program, line)
                    if "result" in reply:  # else it is a question of its own, with the same id
                        break
    return Answer(program, line)


async def language_server(call: Call) -> Answer:
    """Asks each port that the app's server listens on, until one answers."""
    answer, failure = None, Failure("not_installed", f"{call.source.label} is not running")
    async with loopback_client(call) as client:
        for port, token in listening(call.request.args["app"]):
            request = call.build()
            request.url = request.url.copy_with(host="127.0.0.1", port=port)
            request.headers.update({"Host": f"127.0.0.1:{port}", "X-Codeium-Csrf-Token": token})
            try:
                answer = await replace(call, client=client).send(request, seconds=5)
            except Failure as error:  # some of its ports speak no TLS
                failure = error
            if answer and answer.status == 200:
                break
    if not answer:
        raise failure
    return answer


def loopback_client(_: Call) -> httpx.AsyncClient:
    """The server signs its own certificate. No proxy may see the token."""
    return httpx.AsyncClient(verify=False, trust_env=False)


def listening(app: str) -> list[tuple[int, str]]:
    """The ports of this user's language servers of that app, each with its token."""
    found: list[tuple[int, str]] = []
    user = psutil.Process().username()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if not re.match("language[_-]server", process.name()) or process.username() != user:
                continue
            line = " ".join(process.cmdline())
            if app in line.lower() and (token := re.search(r"--csrf_token[= ]([!-~]+)", line)):
                sockets = process.net_connections("tcp")
                ports = {each.laddr.port for each in sockets if each.status == psutil.CONN_LISTEN}
                found += [(port, token[1]) for port in sorted(ports)]
    return found
