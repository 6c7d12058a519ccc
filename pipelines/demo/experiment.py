"""A finished experiment in the demo's first two weeks. Each execution is one prompt's turns.

The proxy's rows are copies of turns that the transcripts have, so they add to no total.
"""

import os
from collections.abc import Iterator
from random import Random

import msgspec

from ...guards.ledger import decision_id
from ...settings import paths
from ...settings.outcomes import EVENT
from ...settings.sections.providers import SOURCE
from ...settings.thresholds.trials import ARMS, ASSIGNMENT, MOST_DAYS, MOST_PAIRS, PREFIX, STARTED
from .conversation import HOUR
from .files import Record, encoded, iso
from .work import Prompt, Session

ID, DAY = PREFIX + "6f1c0de3a7b2", 24 * HOUR
MODELS = {"baseline": "claude-opus-5-6", "variant": "claude-sonnet-5-6"}
LATENCY_MS = {"baseline": 5200, "variant": 3100}
FAILS = 4  # the pair in which neither side achieves its aim


def write(work: list[Session], now: int) -> None:
    """Into the process's own home, once it has a spool."""
    began, rng = now - 29 * DAY, Random("experiment")
    sides = (_prompts(work, MODELS[arm], began) for arm in ARMS)
    pairs = list(zip(*sides, strict=False))[:MOST_PAIRS]
    terms: Record = {f"{arm}_model": model for arm, model in MODELS.items()}
    terms |= {"provider": "anthropic", "objective_metric": "latency_ms", "limits": {}}
    terms |= {"min_improvement_pct": 20, "max_pairs": MOST_PAIRS, "duration_days": MOST_DAYS}
    lines = [_event(STARTED, ID, began, terms)]
    for pair, both in enumerate(pairs, 1):
        for arm, (session, prompt) in zip(ARMS, both, strict=True):
            lines += _execution(session, prompt, pair, arm, rng)
    ended = began + MOST_DAYS * DAY
    spool = paths.data_dir() / f"spool/{iso(ended)[:10]}-experiment.jsonl"
    spool.write_bytes(msgspec.json.Encoder().encode_lines(lines))
    os.utime(spool, (ended / 1000, ended / 1000))  # to be skipped when its transcripts are


def _prompts(work: list[Session], model: str, began: int) -> list[tuple[Session, Prompt]]:
    return [
        (session, prompt)
        for session in work
        if (session.agent, session.model, session.parent_id) == ("claude-code", model, None)
        for prompt in session.prompts
        if prompt.turns and began < prompt.at and prompt.ended < began + MOST_DAYS * DAY
    ]


def _execution(
    session: Session, prompt: Prompt, pair: int, arm: str, rng: Random
) -> Iterator[Record]:
    name, whose = f"trial-{pair}-{arm}", {"harness": session.agent, "session_id": session.id}
    evidence = {"experiment_id": ID, "execution_id": name, "pair": pair, "arm": arm}
    dealt = {"type": "decisions", "id": decision_id(name), "at": prompt.at, "kind": ASSIGNMENT}
    dealt |= {"stage": "act", "model": MODELS["baseline"], "advised_model": session.model}
    yield dealt | whose | {"evidence": encoded(evidence)}
    for turn in prompt.turns:
        yield whose | {
            "type": "turns",
            "source": SOURCE,
            **dict.fromkeys(("id", "response_id"), f"msg_01{turn.id}"),
            "at": turn.at,
            "provider": "anthropic",
            "model": session.model,
            "input_tokens": turn.input,
            "output_tokens": turn.output,
            "cache_read_tokens": turn.cache_read,
            "cache_write_tokens": turn.cache_write,
            "latency_ms": round(LATENCY_MS[arm] * rng.lognormvariate(0, 0.4)),
            "execution_id": name,
        }
    result = "not_achieved" if pair == FAILS else "achieved"
    verdict = {"result": result, "strength": "human", "evidence": "stated"}
    yield _event(EVENT, name, prompt.ended, verdict)


def _event(kind: str, target: str, at: int, detail: Record) -> Record:
    row = {"type": "events", "id": f"{kind}-{target}", "at": at, "kind": kind, "target": target}
    return row | {"detail": encoded(detail)}
