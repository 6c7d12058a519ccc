"""What the coach would have recorded beside the demo's work. No tip changes that work."""

from collections.abc import Iterator
from datetime import timedelta
from random import Random
from typing import Any

from ...guards.ledger import ANSWER, decision_id
from ...settings.rates import RateCard, price, rate_card
from ...settings.thresholds.evidence import BUDGET_TIP, COMPACT_TIP, QUOTA_TIP
from ...settings.thresholds.tips import BUDGET_PERCENTS, FOLLOW_TURNS
from ...settings.thresholds.waste import MODEL_ADVICE, REREAD
from ...wiring import hooks
from ..readers.rows import EPOCH
from .conversation import HOUR, MINUTE, SYSTEM_TOKENS
from .files import Record, encoded, spool
from .work import Prompt, Session

AGENT, BUDGET_USD, LINE_TOKENS = "claude-code", 4, 110_000
LOOKUP_MODEL = "claude-haiku-5-5"
HELD_EVERY = 7  # of the sessions
TRIAL = (3 * 24 * HOUR, 12 * 24 * HOUR)  # how long ago the read guard was let refuse
ANSWERS = {None: 14, "ack": 3, "expected": 1, "snooze": 2}
AHEAD_POINTS = 5


def write(work: list[Session], readings: list[Record], now: int) -> None:
    """Into the process's own home."""
    hooks.install(hooks.COACHING, AGENT, BUDGET_USD)
    card, rng = rate_card(), Random("coach")
    lines = list(_forecasts(readings))
    sessions = [each for each in work if each.agent == AGENT and not each.parent_id]
    for number, session in enumerate(sessions, 1):
        lines += _tips(session, card, rng, held=number % HELD_EVERY == 0)
        lines += (*_rereads(session, now), *_model_advice(session))
    for number, line in enumerate(lines):
        # Ids have no time in them, so that one run of the demo can explain another's.
        line["id"] = decision_id("demo", number)
        if line["type"] == "events":
            line["target"] = lines[number - 1]["id"]
    spool(line for line in lines if line["at"] < now)


def _tips(session: Session, card: RateCard, rng: Random, *, held: bool) -> Iterator[Record]:
    usd, given = 0.0, set[object]()
    for number, prompt in enumerate(session.prompts, 1):
        usd += _cost(prompt, session.model, card)
        context = prompt.turns[-1].context
        used = 100 * usd / BUDGET_USD
        percent = max(p for p in (0, *BUDGET_PERCENTS, int(used // 100) * 100) if p <= used)
        if percent and percent not in given:
            kind, key, facts = BUDGET_TIP, percent, {"percent": percent, "budget_usd": BUDGET_USD}
        elif context > LINE_TOKENS and COMPACT_TIP not in given:
            above = sum(t.context > LINE_TOKENS for p in session.prompts[:number] for t in p.turns)
            kind = key = COMPACT_TIP
            facts = {"line_tokens": LINE_TOKENS, "turns_above": above}
        else:
            continue
        given.add(key)
        eligible = kind == COMPACT_TIP or percent < 100
        quiet, spare = held and eligible, context - SYSTEM_TOKENS
        rate = card.rate(session.model, EPOCH + timedelta(milliseconds=prompt.at), "standard", 0)
        evidence: Record = {"eligible": eligible, "held": quiet, "cost_usd": round(usd, 2)}
        evidence |= {"why": "held"} if quiet else {"delivery": "said"}
        evidence["expected_usd"] = rate and spare * (rate.cache_read or 0) / 1e6
        stage = "shadow" if quiet else "advise"
        yield (tip := _decision(session, prompt.ended, kind, stage, evidence | facts, tokens=spare))
        later = session.prompts[number : number + FOLLOW_TURNS]
        followed = len(later) < FOLLOW_TURNS or any(each.compacted for each in later)
        if not quiet and (said := rng.choices(list(ANSWERS), list(ANSWERS.values()))[0]):
            yield _answer(tip, prompt.ended + MINUTE, said) | {"actor": "cli"}
        else:
            yield _answer(tip, (later or [prompt])[-1].ended, "followed" if followed else "ignored")


def _cost(prompt: Prompt, model: str, card: RateCard) -> float:
    time = EPOCH + timedelta(milliseconds=prompt.at)
    return sum(
        price(
            card,
            model,
            time,
            input_tokens=turn.input,
            output_tokens=turn.output,
            cache_read_tokens=turn.cache_read,
            cache_write_tokens=turn.cache_write,
        )
        or 0
        for turn in prompt.turns
    )


def _rereads(session: Session, now: int) -> Iterator[Record]:
    """During the trial, an agent that asks for a file's range has just been refused all of it."""
    held: dict[str, int] = {}
    for prompt in session.prompts:
        if prompt.compacted:
            held.clear()
        for turn, call in ((t, c) for t in prompt.turns for c in t.calls):
            path, ranged = call.arguments.get("file_path", ""), "offset" in call.arguments
            if call.kind == "edit":
                held.pop(path, None)
            elif call.kind == "read" and path not in held:
                held[path] = len(call.result) // 4
            elif call.kind == "read" and (not ranged or TRIAL[0] < now - turn.at < TRIAL[1]):
                stage = "act" if ranged else "shadow"
                yield _decision(session, turn.at, REREAD, stage, {}, tokens=held[path])


def _model_advice(session: Session) -> Iterator[Record]:
    lookups = (p for p in session.prompts if p.text.lower().startswith(("show me", "list")))
    if "opus" in session.model and (prompt := next(lookups, None)):
        advice = {"advised_model": LOOKUP_MODEL, "work_kind": "lookup"}
        yield (tip := _decision(session, prompt.at, MODEL_ADVICE, "advise", {}, **advice))
        yield _answer(tip, prompt.ended, "ignored")


def _forecasts(readings: list[Record]) -> Iterator[Record]:
    """One for each window whose share used gets well ahead of its time."""
    told = set[int]()
    for each in readings:
        at, resets_at = each["at"], each["resets_at"]
        gone = 100 - 100 * (resets_at - at) / (each["window_minutes"] * MINUTE)
        if resets_at not in told and gone >= 10 and each["used_percent"] - gone >= AHEAD_POINTS:
            told.add(resets_at)
            facts = {key: each[key] for key in ("provider", "window_minutes", "used_percent")}
            facts |= {"state": "running_out", "resets_at": resets_at / 1000, "delivery": "said"}
            yield _row(each["session_id"], at, QUOTA_TIP, "advise", facts)


def _decision(
    session: Session, at: int, kind: str, stage: str, facts: Record, **row: Any
) -> Record:
    return _row(session.id, at, kind, stage, facts) | {"model": session.model} | row


def _row(session_id: str, at: int, kind: str, stage: str, facts: Record) -> Record:
    row: Record = {"type": "decisions", "at": at}
    row |= {"harness": AGENT, "session_id": session_id, "kind": kind, "stage": stage}
    return row | {"evidence": encoded(facts)}


def _answer(tip: Record, at: int, answer: str) -> Record:
    """To follow its tip's line."""
    detail = encoded({"answer": answer, "of": tip["kind"]})
    return {"type": "events", "at": at, "kind": ANSWER, "detail": detail}
