"""When work happens, and with which agent."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from ..readers.rows import millis
from .conversation import HOUR, MINUTE, Conversation
from .material import PROJECTS, TOPICS, uuid
from .work import Session

# Monday to Friday. Each agent is on two days or more, so seven days from any time hold them all.
THIRD_AGENTS = ["opencode pi", "gemini-cli", "opencode", "pi", "gemini-cli"]
HABITS = {  # the most prompts in a session, and the models in proportion
    "claude-code": (20, ["claude-opus-5-6"] * 3 + ["claude-sonnet-5-6"]),
    "codex": (10, ["gpt-6.1-sol"]),
    "opencode": (3, ["gpt-5.6-sol"]),
    "gemini-cli": (3, ["gemini-3.8-flash"]),
    "pi": (3, ["claude-sonnet-5-6"]),
}


class Shift(NamedTuple):
    """Sessions start in the first half of a shift and end inside it. Shifts never overlap."""

    since: int
    until: int
    agents: list[str]  # one for each session
    latest: bool = False


def shifts(rng: Random, now: datetime, days: int, agents: Collection[str]) -> Iterator[Shift]:
    """Working days in the time zone of `now`, and then the last hours, whenever those are."""
    first, latest = millis(now - timedelta(days=days)), millis(now) - 4 * HOUR
    for ago in range(days, -1, -1):
        day = (now - timedelta(days=ago)).replace(hour=8, minute=30, second=0, microsecond=0)
        if day.weekday() < 5:
            rota = ["claude-code", "codex", "claude-code", *THIRD_AGENTS[day.weekday()].split()]
        else:
            rota = ["claude-code"] * (rng.random() < 0.25)
        since, until = max(first, millis(day)), min(latest, millis(day) + 13 * HOUR)
        if until - since > HOUR and (rota := [agent for agent in rota if agent in agents]):
            yield Shift(since, until, rota)
    yield Shift(latest, millis(now), [a for a in HABITS if a in agents][:2], latest=True)


def sessions(rng: Random, shift: Shift, count: int, code: Path) -> Iterator[Session]:
    for number in range(count):
        agent = shift.agents[number % len(shift.agents)]
        most_prompts, models = HABITS[agent]
        project = rng.choices(list(PROJECTS), list(PROJECTS.values()))[0]
        branch = rng.choice(["main", f"feature/{rng.choice(TOPICS)}", f"fix/{rng.choice(TOPICS)}"])
        effort = rng.choice(["low", "medium", "medium", "high", "high"])
        session = Session(agent, uuid(rng), code / project, branch, rng.choice(models), effort)
        talk = Conversation(
            rng, session, rng.randint(shift.since, (shift.since + shift.until) // 2)
        )
        prompts = rng.randint(1 + most_prompts // 5, most_prompts)
        if shift.latest and number == 0 and agent == "claude-code":
            yield from talk.run(3, shift.until - HOUR)
            talk.at, talk.cached = shift.until - 50 * MINUTE, 0  # it is forked after a break
            talk.session = replace(session, id=uuid(rng), prompts=[], copied=session.prompts)
        yield from talk.run(prompts, shift.until)
