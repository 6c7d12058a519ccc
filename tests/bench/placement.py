"""How often a turn is placed on its true commit, in a simulation. Prints a Markdown table.

A task is a few instructions in one session, and every turn of it is truly of the commit that ends
it. The habits below are assumptions, not measurements.
"""

import os
import sys
from bisect import bisect_left
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1]))

from repositories import ME, make_repository

from support import run_of

DAYS, DAY = 20, 86_400
MIXED = {"printed": 35, "quiet": 10, "by hand": 35, "late": 10, "never": 10}
BY_HAND = {"by hand": 75, "late": 15, "never": 10}
HABITS = {
    "one session at a time": (1, MIXED),
    "three side by side": (3, MIXED),
    "three side by side, the agent never commits": (3, BY_HAND),
}
FILES = [f"src/m{number}.py" for number in range(60)]
HEAT = [1 / (rank + 1) for rank in range(len(FILES))]  # a few files get most of the edits
THROUGH_THE_SHELL = 0.15  # of edits, which then name no file


class World:
    def __init__(self, seed, path, sessions, endings):
        self.rng, self.path, self.endings = Random(seed), path, endings
        self.tables = {"turns": [], "steps": [], "instructions": []}
        self.commits, self.truth, self.printing = [], {}, []
        first = int(datetime.now(UTC).timestamp()) - (DAYS + 5) * DAY
        for day in range(first, first + DAYS * DAY, DAY):
            for _ in range(2):  # commits that no agent had a part in
                self.commits.append((day + self.rng.randrange(DAY // 3), ME, self.files(2)))
            for number in range(sessions):
                self.at, self.session = day + self.rng.randrange(3600), f"{day}-{number}"
                for _ in range(self.rng.randint(2, 6)):
                    self.task()

    def files(self, count):
        return tuple(sorted(set(self.rng.choices(FILES, HEAT, k=count))))

    def add(self, table, **row):
        where = {"directory": str(self.path), "repository": str(self.path), "branch": "main"}
        time = datetime.fromtimestamp(self.at, UTC)
        self.tables[table].append(row := {"time": time, "session_id": self.session} | where | row)
        return row

    def turn(self, **step):
        self.at += self.rng.randint(5, 90)
        self.add("turns", turn_id=(id := f"t{len(self.tables['turns'])}"))
        return step and self.add("steps", turn_id=id, outcome="ok", **step)

    def task(self):
        rng, start, files = self.rng, len(self.tables["turns"]), self.files(self.rng.randint(1, 4))
        for file in [None] * rng.randint(0, 2) + list(files):
            self.at += rng.randint(30, 600)
            self.add("instructions")
            for _ in range(rng.randint(1, 8)):
                self.turn()
            if file and rng.random() > THROUGH_THE_SHELL:
                self.turn(kind="edit", path=str(self.path / file))
            for _ in range(rng.randint(1, 4)):
                self.turn()
        [ending] = rng.choices(list(self.endings), list(self.endings.values()))
        delay = {"by hand": rng.randint(20, 1800), "late": rng.randint(DAY // 6, 3 * DAY)}
        step = ending in ("printed", "quiet") and self.turn(kind="shell", commits=True)
        commit = None if ending == "never" else (self.at + delay.get(ending, 1), ME, files)
        self.commits += filter(None, [commit])
        self.printing += [(step, commit)] * (ending == "printed")
        self.truth |= {turn["turn_id"]: commit for turn in self.tables["turns"][start:]}

    def score(self):
        commits = sorted(self.commits)
        hashes = dict(zip(commits, make_repository(self.path, commits), strict=True))
        for step, commit in self.printing:
            step["commit_hash"] = hashes[commit][:7]
        run = run_of(DAYS + 6, **self.tables)
        ours = dict(run["turn_commits"].select("turn_id", "hash").collect().rows())
        counts = Counter()
        for turn in self.tables["turns"]:
            at, true = turn["time"].timestamp(), self.truth[turn["turn_id"]]
            soon = [c for c in commits[bisect_left(commits, (at,)) :][:1] if c[0] - at <= DAY]
            if true:
                counts.update(turns=1, ours=ours.get(turn["turn_id"]) == hashes[true])
                counts.update(next=soon == [true])
            else:
                counts.update(never=1, stray=turn["turn_id"] in ours, next_stray=len(soon))
        return counts


if __name__ == "__main__":
    print("| Habit | Turns | Next commit | TokenOps | Never committed, yet placed |")
    print("|---|--:|--:|--:|--:|")
    for name, habit in HABITS.items():
        with TemporaryDirectory() as folder:
            home = Path(folder).resolve()
            path = os.environ["PATH"]
            os.environ.clear()
            os.environ.update(HOME=str(home), PATH=path)
            n = sum((World(seed, home / str(seed), *habit).score() for seed in range(5)), Counter())
        right = (f"{n[rule] / n['turns']:.0%}" for rule in ("next", "ours"))
        stray = f"{n['next_stray'] / n['never']:.0%}, {n['stray'] / n['never']:.0%}"
        print(f"| {name} | {n['turns']:,} | {' | '.join(right)} | {stray} |")
