"""A home folder full of made-up work, for `--demo` and for the benchmark."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from ...settings import clock, periods
from ..readers.rows import millis
from . import claude_code, coaching, codex, experiment, gemini_cli, judging, opencode, pi, plans
from .history import recording
from .material import PROJECTS, PROSE
from .runaway import runaway
from .timetable import sessions, shifts
from .work import Session

WRITERS = {
    "claude-code": claude_code.write,
    "codex": codex.write,
    "opencode": opencode.write,
    "gemini-cli": gemini_cli.write,
    "pi": pi.write,
}
HOMES = ("HOME", "USERPROFILE")
AGENT_FOLDERS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_", "OPENCODE_")
HIDDEN_PREFIXES = (*AGENT_FOLDERS, "XDG_", "TOKENOPS_")


@contextmanager
def demo_home(*, git: bool = True, coached: bool = True) -> Generator[Path]:
    """Inside this, the process sees a made-up month and nothing of the user's.

    `checkup` is for before anything is installed, so its month is not `coached`.
    """
    hidden = {name for name in os.environ if name.startswith(HIDDEN_PREFIXES)} - {"TOKENOPS_NOW"}
    with TemporaryDirectory(prefix="tokenops-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        saved = {name: os.environ.pop(name) for name in (*hidden, *HOMES) if name in os.environ}
        os.environ.update(dict.fromkeys(HOMES, str(home)))
        try:
            write_demo(home, PROJECTS if git else (), coached=coached)
            yield home
        finally:
            for name in HOMES:
                os.environ.pop(name, None)
            os.environ.update(saved)


def write_demo(home: Path, in_git: Collection[str], *, coached: bool) -> None:
    """An ordinary month, and what the reports on plans, budgets and unusual days need."""
    now = clock.now().astimezone(periods.zone())
    work = [runaway(Random("runaway"), now, home / "code")]
    claude_code.write(home, work[0])
    with recording(home / "code", in_git, millis(now)) as history:

        def on_work(shift: list[Session]) -> None:
            work.extend(shift)
            history.add(shift)

        write_home(home, codex_allowances=codex.ROOMY_ALLOWANCES, on_work=on_work)
    readings = plans.write(work, now)
    if coached:
        coaching.write(work, readings, millis(now))
        experiment.write(work, millis(now))
    judging.write(work, millis(now))


def write_home(
    folder: Path,
    *,
    seed: int = 0,
    days: int = 30,
    agents: Collection[str] = tuple(WRITERS),
    size_bytes: int | None = None,
    codex_allowances: dict[int, int] = codex.ALLOWANCES,
    on_work: Callable[[list[Session]], None] | None = None,
) -> dict[tuple[str, str], Counter[str]]:
    """Write the days up to now, and return the true totals for each harness and model.

    `size_bytes` gives transcripts their real bulk, and each day as many as reach about that size.
    """
    rng, plan, code = Random(seed), codex.Plan(codex_allowances), folder.absolute() / "code"
    writers = WRITERS | {"claude-code": partial(claude_code.write, bulky=size_bytes is not None)}
    totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    _write_projects(code)
    timetable = list(shifts(rng, clock.now().astimezone(), days, agents))
    planned, due, begun, written = sum(len(shift.agents) for shift in timetable), 0, 0, 0
    for shift in timetable:
        due += (count := len(shift.agents))
        if size_bytes and written:
            wanted = round((size_bytes * due / planned - written) / (written / begun))
            count = max(wanted, count if shift.latest else 0)
        begun += count
        plan.charge(work := list(sessions(rng, shift, count, code)))
        if on_work:
            on_work(work)
        # In the order they end, so that a shared database has the time of the last.
        for session in sorted(work, key=lambda session: session.prompts[-1].ended):
            written += writers[session.agent](folder, session)
            totals[session.agent, session.model].update(session.totals())
    return dict(totals)


def _write_projects(code: Path) -> None:
    for name, size in PROJECTS.items():
        (code / name / ".git").mkdir(parents=True, exist_ok=True)
        origin = f'[remote "origin"]\n\turl = https://git.example.com/demo/{name}.git\n'
        texts = {".git/config": origin, "CLAUDE.md": PROSE[:size], "AGENTS.md": PROSE[: size // 2]}
        for file, text in texts.items():
            (code / name / file).write_bytes(text.encode())
