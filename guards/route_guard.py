"""Name a cheaper model when the work needs less than the one in use, and hold subagents to policy.

A session's note has its `model`, the `kind` of its work, what was `advised`, and the `open` advice.
"""

from ..settings import notes
from . import state, tiers
from .calls import BEFORE_TOOL, CLAUDE_CODE, PROMPT, PROVIDERS, RESET, Call, Verdict
from .payload import number, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NAME = "route-guard"
WORK = {"lookup": "a lookup", "research": "research", "edit": "a routine edit"}
PATIENCE_TURNS = 4
QUIET_GAP = 2  # tiers


def respond(call: Call, config: "dict[str, Any]", options: "dict[str, str]") -> Verdict | None:
    if not call.session:
        return None
    if call.event == RESET:
        with state.Editing(NAME, call.session) as note:
            note["model"] = call.model
    if call.event == BEFORE_TOOL and call.client == CLAUDE_CODE and call.tool in ("Agent", "Task"):
        return _subagent(call, config)
    return _prompt(call, config) if call.event == PROMPT and not call.subagent else None


def _prompt(call: Call, config: "dict[str, Any]") -> Verdict | None:
    from .work_kinds import kind_of_work, typed

    if not (said := typed(call.prompt.strip('"'))):  # `opencode run` adds the quotes
        return None
    with state.Editing(NAME, call.session) as note:
        kind = note["kind"] = kind_of_work(said) or text(note, "kind")
        if not (model := call.model or _last_model(call, note)):
            return None
        offer = _offer(call, config, model)
        if (current := offer.tier(model)) is None:
            return None
        _settle(note, current, config)
        gap = current - (needed := tiers.TIER_OF_WORK.get(kind or "", current))
        if not (advised := offer.cheaper(current, needed)) or note.get(f"advised {kind}"):
            return None
        rung, quiet = config["coach"]["powers"]["models"], config["coach"]["verbosity"] == "quiet"
        heard = call.payload.get("mute") is not True  # opencode 2 lets a plugin show nothing
        speaking, why = heard and rung != "off" and (gap >= QUIET_GAP or not quiet), None
        if speaking:
            from .advising import LATER, take_the_floor

            if (why := take_the_floor(call, config, _id(call, kind), advised)) == LATER:
                return None
            speaking = not why
        stage = "advise" if speaking else "shadow"
        decision = _record(call, config, stage, kind, model, advised, tiers_off=gap, why=why)
        note |= {f"advised {kind}": True, "open": {"id": decision, "tier": current, "turns": 0}}
    words = f"TokenOps: this looks like {WORK[kind or '']}, which {advised} could do"
    return Verdict(tell_user=f"{words}{_saving(offer, model, advised)}.") if speaking else None


def _subagent(call: Call, config: "dict[str, Any]") -> Verdict | None:
    """Only the general one surely inherits its model: another's may be in its definition."""
    from .work_kinds import kind_of_work, typed

    asked = text(call.tool_input, "model")
    inherits = call.tool_input.get("subagent_type") in (None, "general-purpose")
    if not (model := asked or (call.model if inherits else None)):
        return None
    offer, rung = _offer(call, config, model), config["coach"]["powers"]["models"]
    offer.choices = [choice for choice in offer.choices if tiers.family(choice[1])]
    if not tiers.permitted(config["routing"], "anthropic", model, offer.listed(model)):
        return _forbidden(call, config, model, offer.instead_of(model))
    kind, current = kind_of_work(typed(text(call.tool_input, "prompt") or "")), offer.tier(model)
    if not kind or current is None or rung == "off" or (rung == "ask" and not call.attended):
        return None
    if not (advised := offer.cheaper(current, tiers.TIER_OF_WORK[kind])):
        return None
    case = f"TokenOps: this subagent's task looks like {WORK[kind]}, which {advised} could do"
    case += _saving(offer, model, advised)
    quiet = config["coach"]["verbosity"] == "quiet"
    if rung == "advise":  # with no row, since one that advises stands for the main agent's turns
        from .advising import take_the_floor

        if quiet or not _is_first(call, kind):
            return None
        unsaid = take_the_floor(call, config, _id(call, kind), advised)
        return None if unsaid else Verdict(tell_user=f"{case}.")
    if rung == "ask" and not _is_first(call, call.tool_input["prompt"]):
        return None  # the user said no, and the agent has come back with it
    _record(call, config, "act", kind, model, advised, subagent=True, asked=rung == "ask")
    moved = call.tool_input | {"model": tiers.family(advised)}
    if rung == "ask":
        return Verdict(ask=f"{case}. Run it on {advised}?", new_input=moved)
    return Verdict(tell_user=None if quiet else f"{case}. It was moved.", new_input=moved)


def _is_first(call: Call, subject: str) -> bool:
    with state.Editing(NAME, call.session) as note:
        first = (key := notes.digest(subject)) not in note
        note[key] = True
    return first


def _forbidden(call: Call, config: "dict[str, Any]", model: str, other: str | None) -> Verdict:
    try:  # noqa: SIM105 (contextlib is slow to import)
        _record(call, config, "act", None, model, other, subagent=True, policy=True)
    except OSError:
        pass  # the policy holds on a full disk too
    words = f"TokenOps: the user's model_policy forbids {model}"
    if not other:
        return Verdict(refuse=f"{words}, and permits no other model for a subagent.")
    moved = call.tool_input | {"model": tiers.family(other)}
    return Verdict(tell_user=f"{words}, so this subagent runs on {other}.", new_input=moved)


def _offer(call: Call, config: "dict[str, Any]", model: str) -> tiers.Offer:
    """The configured models, else Claude Code's three, else those lately used in this client."""
    routing = config["routing"]
    if call.client == CLAUDE_CODE:
        usual = {"anthropic": routing["claude_code"]}
    else:
        usual = notes.read(tiers.recent_models_file()).get(call.client, {})
    lists = usual | routing["models"]
    listing = next((provider for provider, models in lists.items() if model in models), "")
    named = call.provider or PROVIDERS.get(call.client, "")  # it may be a gateway, or unknown
    provider = named if named in routing["models"] else listing or named
    prices = lists.get(provider, {})
    return tiers.Offer(
        prices, [each for each in prices if tiers.permitted(routing, provider, each)]
    )


def _last_model(call: Call, note: "dict[str, Any]") -> str | None:
    """Claude Code names the model at a session's start and in each response, not with a prompt."""
    from .context import transcript_end

    for line in reversed(transcript_end(call.payload).splitlines()):
        if b"<command-name>/model<" in line:
            return None
        if b'"assistant"' in line:
            model = text(notes.parsed(line), "message", "model")
            if model and model != "<synthetic>":
                return model
    return text(note, "model")


def _settle(note: "dict[str, Any]", current: int, config: "dict[str, Any]") -> None:
    """Advice is followed by a move to a lower tier, and ignored after a few turns without one."""
    if not (decision := text(note, "open", "id")):
        return
    turns = note["open"]["turns"] = (number(note, "open", "turns") or 0) + 1
    followed = current < (number(note, "open", "tier") or 0)
    if followed or turns >= PATIENCE_TURNS:
        from . import advising, ledger

        del note["open"]
        outcome, how = ("followed", "switched") if followed else ("ignored", None)
        advising.settle(decision, outcome)
        if config["storing"]:
            ledger.answer(decision, outcome, how=how)


def _record(
    call: Call,
    config: "dict[str, Any]",
    stage: str,
    kind: str | None,
    model: str,
    advised: str | None,
    **evidence: "Any",
) -> str:
    from . import ledger

    decision = _id(call, kind)
    if config["storing"]:
        about = {"model": model, "advised_model": advised, "work_kind": kind}
        ledger.decide(call, "model_advice", stage, id=decision, tokens=None, **about, **evidence)
    return decision


def _id(call: Call, kind: str | None) -> str:
    from . import ledger

    return ledger.decision_id(NAME, call.session, call.call_id, kind)


def _saving(offer: tiers.Offer, model: str, advised: str) -> str:
    dear, cheap = offer.prices.get(offer.listed(model)), offer.prices[advised]
    if not dear or not cheap:
        return f" in place of {model}"
    return f" at {cheap / dear:.0%} of the price of {offer.listed(model)}"
