"""One recorded decision: what was chosen, on what evidence and authority, and what came of it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import polars as pl

from ...settings.errors import UsageError
from ...settings.periods import window_of
from ...transforms.coach.answers import ANSWERS
from ..answer import opened
from ..words import count
from .decision_words import reasons

NAMED_DECISIONS = 5
AUTHORITIES = {"shadow": "observe", "advise": "advise", "act": "enforce"}


@dataclass(frozen=True, slots=True)
class Moment:
    time: datetime
    answer: str
    actor: str | None  # None for what a hook observed
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Decision:
    """A kind from a later release has only what its row holds."""

    decision_id: str
    time: datetime
    harness: str
    session_id: str
    stage: str
    kind: str
    tokens: int | None
    model: str | None
    advised_model: str | None
    work_kind: str | None
    evidence: Any
    authority: str
    rule: str | None
    actor: str | None  # who gave the last answer
    approval: Moment | None
    outcome: str | None
    history: list[Moment]
    warnings: list[str]
    selected: str | None = None
    alternatives: tuple[str, ...] = ()
    policy: str | None = None
    confidence: str | None = None
    rationale: str | None = None


def recorded(wanted: str) -> Decision:
    """By its id, or by a start that only one has. `decision:` may be left out."""
    ids, bare = pl.col("decision_id"), wanted.removeprefix("decision:")
    with opened(("decisions", "events"), window_of(None, None, default="all")) as context:
        short = ids.str.strip_prefix("decision:")
        rows = context.run["decisions"].filter(short.str.starts_with(bare)).sort(short).collect()
        row = _only(rows, bare)
        answers = context.run["decision_answers"].filter(ids == row["decision_id"]).collect()
    history = [
        Moment(each["time"], each["answer"], each["actor"], _detail(each["detail"]))
        for each in answers.to_dicts()
    ]
    with suppress(msgspec.DecodeError):  # damaged evidence is shown as it was stored
        row["evidence"] = msgspec.json.decode(row["evidence"])
    facts: dict[str, Any] = row["evidence"] if isinstance(row["evidence"], dict) else {}
    given = next((each for each in reversed(history) if each.answer in ANSWERS), None)
    last = given or next((each for each in reversed(history) if each.answer != "seen"), None)
    found = {
        "authority": AUTHORITIES[row["stage"]],
        "rule": facts.get("rule"),
        "actor": given and (given.detail.get("user") or given.actor),
        "approval": given if given and given.answer in ("approved", "denied") else None,
        "outcome": last and last.answer,
        "history": history,
        "warnings": context.warnings,
    }
    return msgspec.convert(row | found | reasons(row, facts), Decision)


def _only(rows: pl.DataFrame, wanted: str) -> dict[str, Any]:
    if rows.is_empty():
        raise UsageError(
            f"No decision is recorded with the id {wanted!r}. "
            "`tokenops coach stats` lists the latest."
        )
    row = rows.row(0, named=True)
    if len(rows) > 1 and row["decision_id"].removeprefix("decision:") != wanted:
        raise UsageError(
            f"{wanted!r} starts the ids of {count(len(rows), 'decision')}. Give more of it:\n  "
            + "\n  ".join(rows["decision_id"].head(NAMED_DECISIONS))
        )
    return row


def _detail(encoded: str) -> dict[str, Any]:
    with suppress(msgspec.DecodeError):
        detail = msgspec.json.decode(encoded, type=dict[str, Any])
        return {key: value for key, value in detail.items() if key != "answer"}
    return {}
