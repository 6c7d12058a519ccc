"""Record whether a piece of work succeeded: as someone says, or as a verifier found."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...pipelines.json_check import compare
from ...settings import clock, spool
from ...settings.errors import TokenOpsError, UsageError
from ...settings.outcomes import EVENT, Result, Strength
from ...settings.own_text import checked_text
from ...settings.periods import EPOCH
from ..answer import opened
from ..private import Private

if TYPE_CHECKING:
    from ...pipelines.runner import Run

MOST_ID_CHARS = 200


@dataclass(frozen=True, slots=True)
class Work:
    execution_id: str
    session_id: str | None = None  # or the start of one
    workflow_id: str | None = None
    decision_id: str | None = None

    def __post_init__(self) -> None:
        for name, given in asdict(self).items():
            if given is None:
                continue
            if not (given.strip() and given.isprintable() and len(given) <= MOST_ID_CHARS):
                raise UsageError(
                    f"The {name.replace('_', ' ')} is {given[:MOST_ID_CHARS]!r}. "
                    f"Give from 1 to {MOST_ID_CHARS} printable characters."
                )


@dataclass(frozen=True, slots=True)
class Assessment:
    result: Result
    strength: Strength
    evidence: str  # stated, verifier_passed, verifier_failed, json_equal, _different or _missing
    caveat: Private[str | None] = None
    attention_minutes: float | None = None


@dataclass(frozen=True, slots=True)
class Recorded:
    work: Work
    assessment: Assessment
    standing_result: str  # of all the execution's assessments
    standing_strength: str
    turns: int  # that it is joined to
    warnings: list[str]


def record(
    work: Work, result: Result, strength: Strength, caveat: str | None, minutes: float | None
) -> Recorded:
    if minutes is not None and not (math.isfinite(minutes) and minutes >= 0):
        raise UsageError(f"--attention-minutes is {minutes:g}. Give a number, 0 or more.")
    caveat = checked_text("--caveat", caveat) if caveat else None
    return _kept(_with_session(work), Assessment(result, strength, "stated", caveat, minutes))


def detect(work: Work) -> Recorded:
    import polars as pl

    with opened(("turns", "steps"), _all_time()) as context:
        session = _session(context.run, work.session_id or "")
        steps = context.run["steps"].filter(pl.col("session_id") == session)
        passed = context.run.varied(steps=steps)["last_verifier"].collect()["passed"].first()
    if passed is None:
        raise TokenOpsError(
            f"No test or other verifier finished after the last edit of session {session}. Have "
            "the agent run the tests, or give your own view with `tokenops outcome record`."
        )
    found = (
        Assessment("achieved", "verifier", "verifier_passed")
        if passed
        else Assessment("not_achieved", "verifier", "verifier_failed")
    )
    return _kept(replace(work, session_id=session), found)


def check_json(work: Work, path: Path, pointer: str, expected: str) -> Recorded:
    """Not even `expected` is kept: when the check holds, it is the file's value."""
    found = compare(path, pointer, expected)
    result = "achieved" if found == "equal" else "not_achieved"
    return _kept(_with_session(work), Assessment(result, "verifier", f"json_{found}"))


def _all_time() -> clock.Window:
    return clock.Window(EPOCH, clock.now())


def _with_session(work: Work) -> Work:
    if work.session_id is None:
        return work
    with opened(("turns",), _all_time()) as context:
        return replace(work, session_id=_session(context.run, work.session_id))


def _session(run: "Run", prefix: str) -> str:
    found = run.varied(session_prefix=prefix.strip())["matching_sessions"].collect()["session_id"]
    if len(found) != 1:
        raise UsageError(
            f"--session-id {prefix} matches {len(found) or 'no'} sessions. "
            "Give an id from `tokenops spend --by session --json`, or enough of its start."
        )
    return found.item()


def _kept(work: Work, assessment: Assessment) -> Recorded:
    detail = {k: v for k, v in (asdict(work) | asdict(assessment)).items() if v is not None}
    spool.record_event(EVENT, detail.pop("execution_id"), None, **detail)
    with opened(("turns", "steps", "events"), _all_time()) as context:
        context.run.keep("outcomes")
        judged, turns = (
            context.run[stage].filter(execution_id=work.execution_id).collect()
            for stage in ("outcomes", "turn_outcomes")
        )
    standing = next(judged.iter_rows(named=True), detail)  # retention may have dropped it already
    result, strength = standing["result"], standing["strength"]
    return Recorded(work, assessment, result, strength, len(turns), context.warnings)
