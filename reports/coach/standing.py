"""The coach as it stands: what it may do, how its tips are answered, and what it has earned."""

from dataclasses import dataclass
from datetime import datetime

import msgspec
import polars as pl

from ...pipelines.evidence import weighed
from ...settings.config import load_config
from ...settings.sections.coach import preset_in_effect
from ..answer import Context
from .options import CoachOptions
from .powers import Authority, powers
from .words import CRITERIA, step_command


@dataclass(frozen=True, slots=True)
class Quota:
    provider: str
    name: str
    used_percent: float
    resets_at: datetime | None
    runs_out_at: datetime | None
    read_at: datetime


@dataclass(frozen=True, slots=True)
class Answers:
    kind: str
    given: int
    followed: int
    ignored: int
    ack: int
    expected: int
    snooze: int
    snoozed_percent: float | None  # of the answers


@dataclass(frozen=True, slots=True)
class Criterion:
    name: str
    value: float | None  # None while there is nothing to work it out from
    needs: str
    met: bool


@dataclass(frozen=True, slots=True)
class Step:
    kind: str
    power: str
    stage: str
    next_stage: str | None  # None at the top
    criteria: list[Criterion]
    ready: bool
    command: str | None  # that takes the step


@dataclass(frozen=True, slots=True)
class Coach:
    preset: str | None  # None for a mix of the user's own
    verbosity: str
    holdout_percent: int
    powers: list[Authority]
    quota: Quota | None  # the fullest open window
    answers: list[Answers]
    graduation: list[Step]
    warnings: list[str]
    demo: bool


def build(options: CoachOptions, context: Context) -> Coach:
    config, run = load_config(), weighed(context.run)
    return Coach(
        preset_in_effect(config.coach, config.coaching),
        config.coach.verbosity,
        config.coach.holdout,
        powers(config),
        next(iter(run.rows("fullest_window", Quota)), None),
        run.rows("tip_answers", Answers),
        steps(run["graduation"]),
        context.warnings,
        context.demo,
    )


def steps(graduation: pl.LazyFrame) -> list[Step]:
    rows = graduation.collect().to_dicts()
    for row in rows:
        row["command"] = row["next_rung"] and step_command(row["power"], row["next_rung"])
        for criterion in row["criteria"]:
            criterion["needs"] = CRITERIA[criterion["name"]][1]
    return msgspec.convert(rows, list[Step])
