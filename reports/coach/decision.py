"""One recorded decision: what was chosen, on what evidence and authority, and what came of it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
import polars as pl

from ...settings.errors import UsageError
from ...settings.periods import window_of
from ...transforms.coach.answers import ANSWERS
from ..answer import opened
from ..words import count

NAMED_DECISIONS = 5
AUTHORITIES = {"shadow": "observe", "advise": "advise", "act": "enforce"}


class Kind(NamedTuple):
    choices: tuple[str, str]  # when it steps in, and when it does not
    policy: str  # the setting that governs it
    confidence: str  # `measured` for a fact, `estimated` for a forecast or a guess from words
    rationale: str  # with keys of the row and its evidence


TIP = ("give the tip", "say nothing")
KINDS = {
    "reread": Kind(
        ("refuse the read", "let it through"),
        "coach.powers.waste",
        "measured",
        "The agent had read this file in full, and it had not changed: {tokens} tokens.",
    ),
    "fmt": Kind(
        ("compress the output", "leave it whole"),
        "optimizer.command_fmt",
        "measured",
        "The {formatter} formatter, at {level}, left {compact_bytes} of {raw_bytes} bytes.",
    ),
    "model_advice": Kind(
        ("use {advised_model}", "keep {model}"),
        "coach.powers.models",
        "estimated",
        "The work looked like {work_kind}, for which {advised_model} is enough.",
    ),
    "model_policy": Kind(
        ("use {advised_model}", "keep {model}"),
        "model_policy",
        "measured",
        "The model policy does not allow {model}.",
    ),
    "route": Kind(
        ("use {advised_model}", "keep {model}"),
        "optimizer.routing_rules",
        "estimated",
        "The rule for {provider} {rule} names this route, at a quality of {quality}.",
    ),
    "route smart": Kind(
        ("use {advised_model}", "keep {model}"),
        "optimizer.smart_routing",
        "estimated",
        "The turn was mechanical, and a window of {provider}'s plan was nearly used.",
    ),
    "route trial": Kind(
        ("use {advised_model}", "keep {model}"),
        "experiment",
        "measured",
        "A trial assigned {advised_model} to the execution {execution_id}.",
    ),
    "route evidence": Kind(
        ("use {advised_model}", "keep {model}"),
        "coach.powers.models",
        "measured",
        "Trials have shown this route to be trusted.",
    ),
    "route refusal": Kind(
        ("refuse the request", "let it through"),
        "model_policy",
        "measured",
        "The model policy does not allow {model}, and no permitted model could take its place.",
    ),
    "route_proposal": Kind(
        ("ask before using {advised_model}", "use it unasked"),
        "preferred_models",
        "measured",
        "{advised_model} is not within the preferred model, {ceiling}.",
    ),
    "route_proposal asked": Kind(
        ("ask before using {advised_model}", "use it unasked"),
        "coach.powers.models",
        "measured",
        "No rule names this route, and the coach is set to ask.",
    ),
    "assignment": Kind(
        ("the {arm} arm", "the other arm"),
        "experiment",
        "measured",
        "{execution_id} came in pair {pair} of {experiment_id}, whose order was drawn at random.",
    ),
    "budget_tip": Kind(
        TIP,
        "coach.powers.inform",
        "measured",
        "The session reached {percent}% of its budget of ${budget_usd}.",
    ),
    "compact_tip": Kind(
        TIP,
        "coach.powers.context",
        "measured",
        "The context had been above {line_tokens} tokens for {turns_above} turns.",
    ),
    "quota_tip": Kind(
        TIP,
        "coach.powers.inform",
        "estimated",
        "{provider}'s {window_minutes}-minute window was {used_percent}% used: {state}.",
    ),
    "limit_tip": Kind(
        TIP,
        "coach.powers.inform",
        "measured",
        "The {window} budget {budget} was {used_percent}% used: {state}.",
    ),
    "boundary": Kind(
        ("stop the call", "let it through"),
        "boundaries",
        "measured",
        "The rule {rule} was crossed: {crossed}.",
    ),
}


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
    return msgspec.convert(row | found | _reasons(row, facts), Decision)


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


def _kind_name(row: dict[str, Any], facts: dict[str, Any]) -> str:
    if row["kind"] == "route" and (source := facts.get("source")) != "rule":
        forbidden = "model_policy" if row["advised_model"] else "route refusal"
        return forbidden if source == "policy" else f"route {source}"
    if row["kind"] == "route_proposal" and not facts.get("ceiling"):
        return "route_proposal asked"
    return "model_policy" if facts.get("policy") else row["kind"]


def _reasons(row: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    if not (kind := KINDS.get(_kind_name(row, facts))):
        return {}
    known = {key: _spoken(value) for key, value in (facts | row).items() if value is not None}
    words = defaultdict(lambda: "?", known)
    stepped_in = row["stage"] == "act" or (row["stage"] == "advise" and row["kind"] != "reread")
    selected, other = (each.format_map(words) for each in kind.choices[:: 1 if stepped_in else -1])
    verb = "applied" if row["kind"] == "route" else "said"
    unsaid = f" It was not {verb}: {{why}}." if facts.get("why") else ""
    return {
        "selected": selected,
        "alternatives": [other],
        "policy": kind.policy,
        "confidence": kind.confidence,
        "rationale": (kind.rationale + unsaid).format_map(words),
    }


def _spoken(value: Any) -> str:
    return f"{round(value, 2):,.10g}" if isinstance(value, (int, float)) else str(value)
