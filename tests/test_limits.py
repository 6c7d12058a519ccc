"""Input past each limit of docs/limits.md is refused by name, in little memory and time."""

import json
import os
import subprocess
import sys
import zlib
from functools import partial

import brotli
import pytest
import zstandard

from lines import CLAUDE, CODEX, claude_call, claude_reply, encode, write

MB = 1 << 20
MEMORY_BYTES, CPU_SECONDS = 200 * MB, 5
CONFIG = ".config/tokenops/config.yaml"
RULE = b"boundaries: [{name: r, action: continue, require: deny, stage: enforce}]"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
CAPPED = f"""
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_BYTES},) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS},) * 2)
from pathlib import Path
try:
    exec(sys.argv.pop(1))
except Exception as error:
    print(repr(error), error)
"""
READ = """
from tokenops.pipelines.discovery import find_files
from tokenops.pipelines.extract import Job, Wanted, read_batch
from tokenops.pipelines.readers.known import AGENTS
from tokenops.reports.warnings import describe_faults
jobs = [Job(file, "a1") for file in find_files(AGENTS.values())[0]]
print(describe_faults(read_batch(jobs, Wanted(True, b"key")).faults))
"""
LOAD = "from tokenops.settings.config import load_config; load_config()"
RULES = "from tokenops.pipelines.rule_files import *; print(read_project(Path.home()).warnings)"
COMPARE = "from tokenops.pipelines.json_check import compare; compare(Path('in'), '', '')"
REPLY = """
import asyncio, httpx
stream = httpx.ByteStream(Path("in").read_bytes())
reply = httpx.Response(200, headers={"Content-Encoding": "gzip"}, stream=stream)
"""
VENDOR = f"""{REPLY}
from tokenops.pipelines.vendors.exchange import _unpacked
asyncio.run(_unpacked(reply, "It"))
"""
PRICES = f"{REPLY}from tokenops.pipelines.download import _body; _body(reply, 32 << 20)"
PROXY = """
from tokenops.server.proxy.documents import Documents
from tokenops.server.proxy.unpacking import unpacked
packed = Path("in").read_bytes()
size, documents = len(unpacked(packed, {0!r}, 1 << 20)), Documents({0!r})
print("bounded" if size < 4 << 20 else size, documents.feed(packed), documents.rest())
""".format
FILTER = """
from tokenops.guards.fmt.filtering import Filter, Formatter
own = Formatter("own", {"drop": {"balanced": ["^noise", "(a+)+$"]}})
print(Filter(own, "balanced").feed(b"noise 1\\n" + b"a" * 60 + b"!\\nnoise 2\\n").split())
"""
PATIENT = "from tokenops.guards.boundaries import tampering; tampering.PATIENCE_SECONDS = 0.05\n"


def hook(name):
    return f"""
import os
os.dup2(os.open("in", os.O_RDONLY), 0)
sys.argv[1:] = [{name!r}]
from tokenops.cli.main import main
main()
"""


def sparse(megabytes):
    return lambda path: os.truncate(write(path), megabytes * MB)


def shell(command):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "session_id": "s1"}
    return {CONFIG: RULE, "in": json.dumps(call | {"tool_input": {"command": command}}).encode()}


def bomb(encoding, path):
    """Past the memory allowed, from a file of a few hundred kilobytes at most."""
    spaces = b"{}" + b" " * (4 * MB) + b"\n"
    if encoding == "zstd":
        return write(path, zstandard.compress(spaces) * 4000)
    if encoding == "br":
        packer = brotli.Compressor(quality=2)
        return write(path, b"".join(packer.process(spaces) for _ in range(52)) + packer.finish())
    packer = zlib.compressobj(wbits=31)
    first, more = (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return write(path, first + more * 250)


def many_lists(path):
    line = encode(claude_call("m1", "Bash", "LISTS"))
    write(path, line.replace(b'"LISTS"', b"[" + b"[]," * (4 * MB) + b"0]"))


def many_records(path):
    write(path, claude_reply("m1"), b'{"a":1}' * (2 * MB) + b"x\n")


def many_files(path):
    for number in range(1001):
        write(path / str(number) / "AGENTS.md")


TRANSCRIPT, INVOLVED, UNREAD = f"{CLAUDE}/s.jsonl", "too involved to check", "could not read this"
BOUNDARY = hook("boundary-guard")
CASES = {
    "a transcript's line": ({TRANSCRIPT: sparse(257)}, READ, "over 256 MB"),
    "records on one line": ({TRANSCRIPT: many_records}, READ, "damaged"),
    "a line that decodes large": ({TRANSCRIPT: many_lists}, READ, "out of memory"),
    "a packed rollout": ({f"{CODEX}/a.jsonl.zst": partial(bomb, "zstd")}, READ, "1,000 times"),
    "the config": ({CONFIG: sparse(2000)}, LOAD, "over 1 MB"),
    "YAML aliases": ({CONFIG: ALIASES.encode()}, LOAD, "expand to too much"),
    "YAML nesting": ({CONFIG: b"a: " + b"[" * 500_000}, LOAD, "expand to too much"),
    "the config, in a hook": (
        {CONFIG: sparse(2000), "in": b'{"model": {"id": "m"}}'},
        hook("statusline"),
        "config error",
    ),
    "a pipe for a config": (
        {CONFIG: lambda path: os.mkfifo(path), "in": b'{"model": {"id": "m"}}'},
        hook("statusline"),
        "config error",
    ),
    "a hook's input": ({CONFIG: RULE, "in": sparse(210)}, BOUNDARY, UNREAD),
    "a variable that doubles": (shell("a=xx;" + "a=$a$a;" * 60), BOUNDARY, INVOLVED),
    "expansions": (shell("a=x; rm " + "$a" * 90_000), BOUNDARY, INVOLVED),
    "open braces": (shell('"' + "${a-" * 49_000 + '"'), BOUNDARY, '"deny"'),
    "a deep folder": (shell("cd " + "a/" * 99_000 + "; rm b"), BOUNDARY, INVOLVED),
    "a slow check": (shell("rm " + "a " * 99_000), PATIENT + BOUNDARY, INVOLVED),
    "a user's pattern": ({}, FILTER, "a!', b'noise', b'2']"),
    "an instruction file": ({"AGENTS.md": sparse(2000)}, RULES, "over 256 KB"),
    "instruction files": ({"shop": many_files}, RULES, "too many instruction files"),
    "an outcome's JSON": ({"in": sparse(2000)}, COMPARE, "over 8 MB"),
    "a vendor's reply": ({"in": partial(bomb, "gzip")}, VENDOR, "sent over 8 MB"),
    "a price list": ({"in": partial(bomb, "gzip")}, PRICES, "over 33,554,432 bytes"),
    **{
        f"proxied {name}": ({"in": partial(bomb, name)}, PROXY(name), "bounded [] ([], False)")
        for name in ("gzip", "br", "zstd")
    },
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_DATA")
@pytest.mark.parametrize(("files", "code", "said"), CASES.values(), ids=CASES)
def test_input_past_a_limit_is_refused(home, files, code, said):
    for name, content in files.items():
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        content(path) if callable(content) else path.write_bytes(content)

    command = [sys.executable, "-P", "-c", CAPPED, code]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, timeout=120)

    assert (done.returncode, done.stderr) == (0, "")
    assert said in done.stdout
