"""What the coach and the guards decided, and what came of it. No row holds a prompt or a path.

A decision's stage is `shadow` (only recorded), `advise` (said) or `act` (done). The kinds are
`reread`, `model_advice`, `boundary`, `fmt`, and the tips of the end-of-turn hook:

    kind         evidence
    budget_tip   percent (50, 75, 100, 200…), budget_usd, budget_source (default, own, p90, p95)
    quota_tip    state (running_out, used_up), provider, window_minutes, used_percent,
                 resets_at and runs_out_at (epoch seconds; the second is null once used up)
    compact_tip  line_tokens, turns_above
    limit_tip    a window of a configured budget: budget, window, state (warning, critical,
                 exceeded), used_percent

Every tip has `model`, `tokens` (the context that a compaction would remove) and this evidence:

    cost_usd, unpriced_turns, turns, context_tokens   the session at that moment
    expected_usd   saved on each later turn by compacting; null with no rate, or for a limit
    eligible       the holdout could have held it; `held` says whether it did
    delivery       said, status_line, or null for a shadow call
    why            what kept it from being said: held, observing, no_channel (Cursor), quiet,
                   answered, ignored, session_cap, daily_cap, repeat; null if it was said

An answer is an `events` row of kind `decision_answer`. Its target is the decision's id, or an
unusual-spend finding's, and its detail has `answer`:

    seen                   the status line showed it
    followed, ignored      a tip's outcome; `how` is compacted, switched or ended. A shadow call is
                           settled the same way: `followed` says that the session mended itself
    ack, expected, snooze  from the user, with `of`, the tip's kind; a snooze has `until`
    approved, denied, retried

A tip that was never seen and never followed has no outcome.
"""

import json
import os

from ..settings import notes, spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .calls import Call

ANSWER, MODEL_ADVICE = "decision_answer", "model_advice"


def decision_id(*facts: object) -> str:
    """The same for the same facts, so that a repeat adds no row."""
    return f"decision:{notes.digest(*facts)}"


def decide(
    where: "Call | tuple[str, str]",
    kind: str,
    stage: str,
    *,
    id: str | None = None,
    tokens: int | None = None,
    model: str | None = None,
    advised_model: str | None = None,
    work_kind: str | None = None,
    **evidence: object,
) -> str:
    """`where` is the hook's call, or a client and a session. Raises OSError on a full disk."""
    client, session = where if isinstance(where, tuple) else (where.client, where.session)
    id = id or f"decision:{os.urandom(12).hex()}"
    spool.append(
        "decisions",
        id=id,
        harness=client,
        session_id=storable(session),
        kind=kind,
        stage=stage,
        evidence=json.dumps(evidence),
        tokens=tokens,
        model=model and storable(model),
        advised_model=advised_model,
        work_kind=work_kind,
    )
    return id


def advice_id(call: "Call", work_kind: str | None) -> str:
    return decision_id("route-guard", call.session, call.call_id, work_kind)


def advise(
    call: "Call", stage: str, work: str | None, model: str, other: str | None, **evidence: "Any"
) -> None:
    """Record that work of this kind could, or must, go to another model."""
    about = {"model": model, "advised_model": other, "work_kind": work}
    decide(call, MODEL_ADVICE, stage, id=advice_id(call, work), tokens=None, **about, **evidence)


def answer(decision_id: str, answer: str, *, actor: str | None = None, **detail: object) -> None:
    """With no actor it is a hook's observation, which is one row however often it is made."""
    once = {} if actor else {"id": notes.digest(decision_id, answer)}
    figures = json.dumps({"answer": answer, **detail})
    spool.append("events", **once, kind=ANSWER, target=decision_id, actor=actor, detail=figures)


def storable(text: str | None) -> str:
    """Text from a payload, short and valid."""
    return (text or "").encode(errors="replace").decode()[:200]
