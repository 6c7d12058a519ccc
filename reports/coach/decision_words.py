"""What each kind of decision chose between, and why."""

from collections import defaultdict
from typing import Any, NamedTuple


class Kind(NamedTuple):
    choices: tuple[str, str]  # when it steps in, and when it does not
    policy: str  # the setting that governs it
    confidence: str  # `measured` for a fact, `estimated` for a forecast or a guess from words
    rationale: str  # with keys of the row and its evidence


ROUTE = ("use {advised_model}", "keep {model}")
ASK = ("ask before using {advised_model}", "use it unasked")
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
        ROUTE,
        "coach.powers.models",
        "estimated",
        "The work looked like {work_kind}, for which {advised_model} is enough.",
    ),
    "model_policy": Kind(
        ROUTE,
        "model_policy",
        "measured",
        "The model policy does not allow {model}.",
    ),
    "route": Kind(
        ROUTE,
        "optimizer.routing_rules",
        "estimated",
        "The rule for {provider} {rule} names this route, at a quality of {quality}.",
    ),
    "route smart": Kind(
        ROUTE,
        "optimizer.smart_routing",
        "estimated",
        "The turn was mechanical, and a window of {provider}'s plan was nearly used.",
    ),
    "route trial": Kind(
        ROUTE,
        "experiment",
        "measured",
        "A trial assigned {advised_model} to the execution {execution_id}.",
    ),
    "route evidence": Kind(
        ROUTE,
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
        ASK,
        "preferred_models",
        "measured",
        "{advised_model} is not within the preferred model, {ceiling}.",
    ),
    "route_proposal asked": Kind(
        ASK,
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


def reasons(row: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    """From a row of `decisions` and its evidence. Nothing for a kind that is not known."""
    if not (kind := KINDS.get(_kind_name(row, facts))):
        return {}
    known = {key: _spoken(value) for key, value in (facts | row).items() if value is not None}
    words = defaultdict(lambda: "?", known)
    stepped_in = row["stage"] == "act" or (row["stage"] == "advise" and row["kind"] != "reread")
    selected, other = kind.choices if stepped_in else reversed(kind.choices)
    verb = "applied" if row["kind"] == "route" else "said"
    unsaid = f" It was not {verb}: {{why}}." if facts.get("why") else ""
    return {
        "selected": selected.format_map(words),
        "alternatives": [other.format_map(words)],
        "policy": kind.policy,
        "confidence": kind.confidence,
        "rationale": (kind.rationale + unsaid).format_map(words),
    }


def _kind_name(row: dict[str, Any], facts: dict[str, Any]) -> str:
    if row["kind"] == "route" and (source := facts.get("source")) != "rule":
        forbidden = "model_policy" if row["advised_model"] else "route refusal"
        return forbidden if source == "policy" else f"route {source}"
    if row["kind"] == "route_proposal" and not facts.get("ceiling"):
        return "route_proposal asked"
    return "model_policy" if facts.get("policy") else row["kind"]


def _spoken(value: Any) -> str:
    return f"{round(value, 2):,.10g}" if isinstance(value, (int, float)) else str(value)
