"""The end-of-turn hook on a long session, with a turn appended before each call."""

import itertools
import json
import subprocess
from datetime import UTC, datetime, timedelta

from measure import Command, seconds
from setup import scratch_home

MOST_MS, TIMEOUT_SECONDS = 100, 10
RESULT = "x = compute(x)\n" * 240  # with it, a response and its tool result take about 4.5 kB


def turn(number, at):
    line = {"sessionId": "long", "cwd": "/work/shop", "timestamp": at.isoformat()}
    usage = {"input_tokens": 3, "output_tokens": 200, "cache_read_input_tokens": 90_000}
    reply = {"id": f"msg_{number}", "model": "claude-opus-5-5", "content": [], "usage": usage}
    result = {"role": "user", "content": [{"type": "tool_result", "content": RESULT}]}
    records = ({"type": "assistant", "message": reply}, {"type": "user", "message": result})
    return "".join(json.dumps(line | record) + "\n" for record in records)


def long_session(program, home, megabytes):
    transcript = home / ".claude/projects/-work-shop/long.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    transcript.write_text("")
    start, numbers = datetime.now(UTC) - timedelta(days=1), itertools.count()

    def append(count=10):
        with transcript.open("a") as stream:
            for number in itertools.islice(numbers, count):
                stream.write(turn(number, start + timedelta(seconds=number)))

    append(megabytes * 10**6 // len(turn(0, start)))
    Command([program, "config", "set", "pricing.refresh.disabled", "true"], home).run()
    stop = {"hook_event_name": "Stop", "session_id": "long", "transcript_path": str(transcript)}
    return Command([program, "coach-hook"], home, before=append, stdin=json.dumps(stop).encode())


def coach(bench):
    from run import row

    for megabytes in (20, 200):
        home = scratch_home(f"coach-{megabytes}")
        hook = long_session(bench.bin / "tokenops", home, megabytes)
        first, said = hook.run(subprocess.PIPE)
        assert b"budget" in said
        later, python = seconds([hook, bench.python()], bench.runs * 5)
        what, beside = f"`coach-hook`, {megabytes} MB", f"`python -c pass` {python * 1000:.0f} ms"
        ratio = f"{later / python:.1f}× its time"
        row(what, f"{later * 1000:.0f} ms", beside, ratio, f"{MOST_MS} ms", later * 1000 < MOST_MS)
        met = first < TIMEOUT_SECONDS
        row(f"{what}, first call", f"{first:.2f} s", "", "", f"{TIMEOUT_SECONDS} s", met)
