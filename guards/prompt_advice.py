"""Name a cheaper model when a prompt's work needs less than the one in use.

A session's note has its `model`, the `kind` of its work, what was `advised`, and the `open` advice.
"""

from ..settings import notes
from . import tiers
from .calls import Call, Verdict
from .payload import number, text
from .work_kinds import kind_of_work, typed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .state import Editing

PATIENCE_TURNS = 4
QUIET_GAP = 2  # tiers


def advice(call: Call, config: "dict[str, Any]", session: "Editing") -> Verdict | None:
    if not (said := typed(call.prompt.strip('"'))):  # `opencode run` adds the quotes
        return None
    with session as note:
        kind = note["kind"] = kind_of_work(said) or text(note, "kind")
        if not (model := call.model or _last_model(call, note)):
            return None
        offer = tiers.offer_in(call, config["routing"], model)
        if (current := offer.tier(model)) is None:
            return None
        _settle(note, current, config)
        if kind not in tiers.TIER_OF_WORK or note.get(f"advised {kind}"):
            return None
        if not (advised := offer.cheaper(current, needed := tiers.TIER_OF_WORK[kind])):
            return None
        from . import advising, ledger

        decision, gap = ledger.advice_id(call, kind), current - needed
        wanted = _is_wanted(call, config["coach"], gap)
        why_not = advising.take_the_floor(call, config, decision, advised) if wanted else None
        if why_not == advising.LATER:
            return None
        speaking = wanted and not why_not
        if config["storing"]:
            stage = "advise" if speaking else "shadow"
            ledger.advise(call, stage, kind, model, advised, tiers_off=gap, why=why_not)
        note |= {f"advised {kind}": True, "open": {"id": decision, "tier": current, "turns": 0}}
    words = f"TokenOps: this {offer.case_for(advised, kind, model)}."
    return Verdict(tell_user=words) if speaking else None


def _is_wanted(call: Call, coach: "dict[str, Any]", gap: int) -> bool:
    mute = call.payload.get("mute") is True  # opencode 2 lets a plugin show nothing
    too_slight = coach["verbosity"] == "quiet" and gap < QUIET_GAP
    return coach["powers"]["models"] != "off" and not (mute or too_slight)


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
