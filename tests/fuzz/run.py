"""Fuzz readers and hooks with atheris: `make fuzz ARGS="--seconds 60 codex pi"`.

Inputs, and one example of each distinct failure, are kept in `.cache/fuzz/<target>/`.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

import atheris

TESTS = Path(__file__).resolve().parents[1]
ODD = [
    *(None, True, 0, -1, 0.5, 10**12, 2**43 - 1, 2**63, 10**400, 1e308, float("nan"), float("inf")),
    *("", " ", "0", "1e9", "\0", "\ud800", "é²İ\u202e", "\x1b[2J\n", "a" * 300, "..", "~x", "{[('"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", [], [None], [[]], [{}], {}, {"": {}}),
]


def slots(value):
    """Each (holder, key) at any depth."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def change_a_value(line, words, chance):
    record = json.loads(line)
    holder, key = chance.choice(found := list(slots(record)))
    other, other_key = chance.choice(found)
    value = chance.choice([*chance.choices(ODD, k=3), chance.choice(words), other[other_key]])
    value, way = json.loads(json.dumps(value)), chance.randrange(8)
    if way == 0:
        del holder[key]
    elif way == 1 and isinstance(holder, dict):
        holder[chance.choice(words)] = value
    elif way in (2, 3) and isinstance(text := holder[key], str):
        at = chance.randint(0, len(text))
        mutated = atheris.Mutate(text.encode(errors="replace") or b" ", 400).decode("latin-1")
        holder[key] = mutated if way == 2 else f"{text[:at]}{value}{text[at:]}"
    else:
        holder[key] = value
    return json.dumps(record).encode()


def mutator(pool, words):
    def mutate(data, most, seed):
        chance = random.Random(seed)
        lines, way = data[1:].split(b"\n"), chance.randrange(12)
        at = chance.randrange(len(lines))
        if way == 0:
            return atheris.Mutate(data, most)
        if way == 1:
            lines.insert(at, chance.choice(chance.choice([pool, lines])))
        elif way == 2:
            del lines[at]
        else:
            with suppress(ValueError, IndexError, RecursionError):
                lines[at] = change_a_value(lines[at], words, chance)
        return (data[:1] + b"\n".join(lines))[:most]

    return mutate


def fuzz(name, seconds, kept):
    with atheris.instrument_imports(include=["tokenops"], enable_loader_override=False):
        from fuzz import targets

        targets.prepare_home()
        target, seeds = targets.TARGETS[name], list(targets.TARGETS[name].seeds())
        for number, lines in enumerate(seeds):
            for variant in range(target.variants):
                seed = bytes([variant]) + b"\n".join(lines) + b"\n"
                targets.write(kept / "corpus" / f"seed-{number}-{variant}", seed)
        pool = [line for lines in seeds for line in lines]
        modules = TESTS.parent.glob(target.code)
        source = "\n".join(path.read_text() for path in modules)
        quoted = re.findall(r'"([\w./ <>-]{1,40})"', source + b"".join(pool).decode())
        words = sorted({*quoted, *re.findall(r"(?m)^    (\w+): ", source)})
        (kept / "words").write_text("".join(f'"{word}"\n' for word in words if word.isascii()))

        def run_one(data):
            try:
                target.run(data[0] % target.variants if data else 0, data[1:])
            except Exception as error:  # noted, so that one finding does not hide the next
                frames = traceback.extract_tb(error.__traceback__)
                last = [each for each in frames if "site-packages" not in each.filename][-1]
                file = kept / f"found-{type(error).__name__}-{last.name}-{last.lineno}"
                if not file.exists() or len(data) < file.stat().st_size:
                    file.write_bytes(data)
                    file.with_suffix(".txt").write_text(ascii(error) + traceback.format_exc())

        flags = [
            f"-max_total_time={seconds}",
            f"-dict={kept}/words",
            f"-artifact_prefix={kept}/found-",
        ]
        flags += ["-max_len=16384", "-len_control=0", "-timeout=120", "-print_final_stats=1"]
        atheris.Setup(
            [name, *flags, str(kept / "corpus")], run_one, custom_mutator=mutator(pool, words)
        )
        atheris.Fuzz()


def main():
    from fuzz.targets import NOW, TARGETS

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS), help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    options, failed = parser.parse_args(), False
    for name in options.targets:
        (kept := TESTS.parent / ".cache/fuzz" / name).mkdir(parents=True, exist_ok=True)
        for old in kept.glob("found-*"):
            old.rename(kept / "corpus" / old.name)  # to be tried again
        with tempfile.TemporaryDirectory() as home, open(kept / "log", "w") as log:
            env = {"HOME": home, "TOKENOPS_NOW": NOW.isoformat(), "POLARS_MAX_THREADS": "1"}
            env |= {"CLAUDE_CODE_ENTRYPOINT": "cli", "PYTHONUTF8": "1"}
            command = [sys.executable, __file__, "--child", name, str(options.seconds), kept]
            started = time.monotonic()
            child = Popen(command, env=env, cwd=home, stdout=log, stderr=log)
            _, status, used = os.wait4(child.pid, 0)
        runs = re.findall(r"executed_units: (\d+)", (kept / "log").read_text(errors="replace"))
        found = sorted(path.name for path in kept.glob("found-*") if not path.suffix)
        failed |= bool(status or found)
        print(
            f"{name}: {''.join(runs) or 'no'} runs in {time.monotonic() - started:.0f} s, "
            f"{used.ru_utime + used.ru_stime:.0f} s of CPU",
            *found,
            sep="\n  ",
            flush=True,
        )
    sys.exit(failed)


if __name__ == "__main__":
    sys.path[0] = str(TESTS)
    if sys.argv[1:2] == ["--child"]:
        fuzz(sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    main()
