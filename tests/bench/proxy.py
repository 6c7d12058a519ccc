"""The proxy beside a direct call and LiteLLM's proxy, all to one mock on this machine.

Run as a program, this file is the mock.
"""

import asyncio
import itertools
import json
import socket
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import aiohttp
import psutil
from aiohttp import web

LITELLM = "litellm[proxy]==1.108.22"
# Its price list is the packaged one, and it reports to nobody.
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_TELEMETRY": "False"}
OFFLINE |= {"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True", "LITELLM_MODE": "PRODUCTION"}
KEY, PATH = "sk-" + "bench" * 8, "/v1/chat/completions"
ASKED = {"model": "gpt-4o", "messages": [{"role": "user", "content": "word " * 2000}]}
USAGE = {"prompt_tokens": 2000, "completion_tokens": 20, "total_tokens": 2020}
CALLS, SECONDS, AT_ONCE, STREAMS, STREAM_SECONDS = 500, 10, 32, 200, 60
IDS = itertools.count()


async def answer(request):
    """A stream gives ten events a second for `max_tokens` seconds."""
    asked = await request.json()
    head = {"id": f"chatcmpl-{next(IDS)}", "created": 1, "model": asked["model"]}
    end = {"index": 0, "finish_reason": "stop"}
    if not asked.get("stream"):
        choice = end | {"message": {"role": "assistant", "content": "word " * 20}}
        return web.json_response(head | {"choices": [choice], "usage": USAGE})
    await (reply := web.StreamResponse(headers={"content-type": "text/event-stream"})).prepare(
        request
    )
    word = head | {"choices": [{"index": 0, "delta": {"content": "word " * 400}}]}
    for event in [word] * 10 * asked["max_tokens"] + [head | {"choices": [end], "usage": USAGE}]:
        await reply.write(f"data: {json.dumps(event)}\n\n".encode())
        await asyncio.sleep(0.1)
    return reply


def install_litellm(folder):
    if not (folder / "bin/litellm").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", LITELLM], check=True)
    return folder / "bin/litellm"


@contextmanager
def serving(argv, home, **env):
    """Yields its URL and process. `{port}` in an argument or a variable is a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {name: text.format(port=port) for name, text in env.items()} | {"HOME": str(home)}
    argv = [str(word).format(port=port) for word in argv]
    with (
        (home / "servers.log").open("a") as log,
        psutil.Popen(argv, env=env, cwd=home, stdout=log, stderr=log) as process,
    ):
        try:
            while True:
                assert process.poll() is None, f"see {log.name}"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.terminate()


async def call(http, url, **more):
    began = time.perf_counter()
    async with http.post(url + PATH, data=json.dumps(ASKED | more)) as reply:
        last = b""
        async for chunk in reply.content.iter_any():
            last = last[-200:] + chunk
        assert reply.status == 200, last
        assert b"total_tokens" in last, last
    return (time.perf_counter() - began) * 1000


async def medians(http, urls, calls):
    """In alternating runs, so that all meet the same noise and none the work another left."""
    times = {url: [] for url in urls}
    for _ in range(calls // 50):
        for url in urls:
            times[url] += [await call(http, url) for _ in range(55)][5:]
            await asyncio.sleep(0.2)
    return [statistics.median(each) for each in times.values()]


async def per_second(http, url, seconds):
    async def keep_calling():
        done = 0
        while time.perf_counter() < began + seconds:
            done += bool(await call(http, url))
        return done

    began = time.perf_counter()
    done = await asyncio.gather(*(keep_calling() for _ in range(AT_ONCE)))
    return sum(done) / (time.perf_counter() - began)


async def megabytes_while_streaming(http, url, process, seconds):
    asked = {"stream": True, "max_tokens": seconds}
    streams = asyncio.gather(*(call(http, url, **asked) for _ in range(STREAMS)))
    held = []
    for _ in range(10):
        held.append(process.memory_info().rss / 1e6)
        await asyncio.sleep(seconds / 10)
    await streams
    return held


async def measure(urls, process, row, share):
    headers = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), headers=headers
    ) as http:
        direct, ours, theirs = await medians(http, urls, int(CALLS * share))
        beside = f"LiteLLM {theirs - direct:.1f} ms; a direct call takes {direct:.2f} ms"
        added = ours - direct
        row("proxy: added at the median", f"{added:.2f} ms", beside, "", "2 ms", added <= 2)

        held = await megabytes_while_streaming(http, urls[1], process, int(STREAM_SECONDS * share))
        before, early, late = held[0], held[2], held[-1]
        what = f"proxy: memory late in {STREAMS} open streams"
        beside, ratio = f"before {before:.0f} MB, early {early:.0f} MB", late / early
        row(what, f"{late:.0f} MB", beside, f"{ratio:.2f}×", "1.1×", ratio <= 1.1)

        # Ours is last, since the refresh that follows its turns would slow the others.
        rates = [await per_second(http, urls[n], SECONDS * share) for n in (0, 2, 1)]
        direct, theirs, ours = rates
        what = f"proxy: requests a second, {AT_ONCE} at once"
        beside, ratio = f"LiteLLM {theirs:,.0f}, direct {direct:,.0f}", ours / theirs
        row(what, f"{ours:,.0f}", beside, f"{ratio:.1f}× as many", "2×", ratio >= 2)


def compare(bin, row, share=1):
    from setup import BENCH, scratch_home

    home, litellm = scratch_home("proxy"), install_litellm(BENCH / "litellm")
    with serving([sys.executable, __file__, "{port}"], home) as (mock, _):
        given = {"model": "openai/gpt-4o", "api_base": mock + "/v1", "api_key": KEY}
        config = {"model_list": [{"model_name": "gpt-4o", "litellm_params": given}]}
        (home / "litellm.yaml").write_text(json.dumps(config))
        peer = [litellm, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", "{port}"]
        env = {"TOKENOPS_LISTEN": "127.0.0.1:{port}", "TOKENOPS_PRICING_REFRESH_DISABLED": "1"}
        setting = [bin / "tokenops", "provider", "set", "openai", mock]
        subprocess.run(setting, env={"HOME": str(home)}, check=True, capture_output=True)
        with (
            serving([bin / "tokenops", "start"], home, **env) as (ours, process),
            serving(peer, home, **OFFLINE, LITELLM_MASTER_KEY=KEY) as (theirs, _),
        ):
            asyncio.run(measure([mock, ours + "/openai", theirs], process, row, share))


def proxy(bench):
    from run import row

    compare(bench.bin, row)


if __name__ == "__main__":
    (app := web.Application()).router.add_post(PATH, answer)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=1024, access_log=None)
