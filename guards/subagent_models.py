"""Hold Claude Code's subagents to `model_policy`, and move them to the tier that a task needs."""

from ..settings import notes
from . import tiers
from .calls import Call, Verdict
from .payload import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .state import Editing


def ruling(call: Call, config: "dict[str, Any]", session: "Editing") -> Verdict | None:
    """Only the general one surely inherits its model: another's may be in its definition."""
    inherits = call.tool_input.get("subagent_type") in (None, "general-purpose")
    if not (model := text(call.tool_input, "model") or (call.model if inherits else None)):
        return None
    offer = tiers.offer_in(call, config["routing"], model)
    offer.choices = [(tier, name) for tier, name in offer.choices if tiers.family(name)]
    if not tiers.permitted(config["routing"], "anthropic", model, offer.listed(model)):
        return _forbidden(call, config, model, offer.instead_of(model))
    rung, current = config["coach"]["powers"]["models"], offer.tier(model)
    if current is None or rung == "off" or (rung == "ask" and not call.attended):
        return None
    from .work_kinds import kind_of_work, typed

    task = text(call.tool_input, "prompt") or ""
    kind = kind_of_work(typed(task))
    if not (kind and (advised := offer.cheaper(current, tiers.TIER_OF_WORK[kind]))):
        return None
    from . import ledger

    case = f"TokenOps: this subagent's task {offer.case_for(advised, kind, model)}."
    quiet = config["coach"]["verbosity"] == "quiet"
    if rung == "advise":  # with no row, since one that advises stands for the main agent's turns
        from .advising import take_the_floor

        if quiet or not _is_first(session, kind):
            return None
        why_not = take_the_floor(call, config, ledger.advice_id(call, kind), advised)
        return None if why_not else Verdict(tell_user=case)
    if rung == "ask" and not _is_first(session, task):
        return None  # the user said no, and the agent has come back with it
    if config["storing"]:
        ledger.advise(call, "act", kind, model, advised, subagent=True, asked=rung == "ask")
    if rung == "ask":
        return Verdict(ask=f"{case} Run it on {advised}?", new_input=_on(advised, call))
    told = None if quiet else f"{case} It was moved."
    return Verdict(tell_user=told, new_input=_on(advised, call))


def _forbidden(call: Call, config: "dict[str, Any]", model: str, other: str | None) -> Verdict:
    from . import ledger

    try:
        if config["storing"]:
            ledger.advise(call, "act", None, model, other, subagent=True, policy=True)
    except OSError:
        pass  # the policy holds on a full disk too
    words = f"TokenOps: the user's model_policy forbids {model}"
    if not other:
        return Verdict(refuse=f"{words}, and permits no other model for a subagent.")
    told = f"{words}, so this subagent runs on {other}."
    return Verdict(tell_user=told, new_input=_on(other, call))


def _on(model: str, call: Call) -> "dict[str, Any]":
    return call.tool_input | {"model": tiers.family(model)}


def _is_first(session: "Editing", subject: str) -> bool:
    with session as note:
        first = (key := notes.digest(subject)) not in note
        note[key] = True
    return first
