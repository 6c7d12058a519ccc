"""What boundaries asked, and what they were told.

A scope is a session, or one route or destination. It has one note, edited under a lock, so an
answer for one step is used by exactly one. Once it is, the rule asks again under a new id.
"""

import os

from ...settings import notes
from ...settings.epoch import DAY
from .. import ledger, state
from ..payload import field, number
from .policy import binds, crossed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..calls import Call
    from .policy import Rule

    Request = dict[str, Any]  # id, rule, crossed, client, session, scope, asked_at, answer

NOTES, COUNTS = "boundaries", "boundaries-matches"


def settle(
    matches: "list[tuple[Rule, dict[str, Any]]]", call: "Call", scope: str, now: float
) -> "Request | None":
    """Record the matches, strictest first, and return the request that stops the step, if any."""
    stopped: Request | None = None
    with state.Editing(NOTES, scope) as note:
        approved: list[Request] = []
        for rule, figures in matches:
            if rule["require"] == "allow" or (stopped and binds(rule)):
                continue
            request = _request(note, rule, figures, call, scope, now)
            if binds(rule) and field(request, "answer", "word") == "approved":
                approved.append(request)
            elif binds(rule):
                stopped = request
        # An approval is kept while another rule stops the step.
        for request in [stopped] if stopped else approved:
            if request["answer"] and not request["answer"]["session"]:
                note[notes.digest(request["rule"])] = {"round": request["round"] + 1}
    return stopped


def _request(
    note: "dict[str, Any]",
    rule: "Rule",
    figures: "dict[str, Any]",
    call: "Call",
    scope: str,
    now: float,
) -> "Request":
    """The rule's open request. A changed rule has a new one, so no answer carries over to it."""
    known = note.get(key := notes.digest(rule))
    round_ = int(number(known, "round") or 0)
    answer = _live_answer(known, now)
    if field(known, "answer") and not answer:
        round_ += 1
    day = 0 if call.session else int(now // DAY)  # a day stands in for a session
    same = field(known, "id") if number(known, "round") == round_ and binds(rule) else None
    id = same or f"bnd-{notes.digest(rule, scope, round_, day)[:12]}"
    request: Request = {"id": id, "round": round_, "rule": rule, "answer": answer}
    request |= {"crossed": crossed(rule, figures), "asked_at": now, "scope": scope}
    request["figures"] = figures
    # The client's own prompt takes the answer, and never says what it was.
    request["prompted"] = call.attended and rule["require"] == "ask" and not answer
    note[key] = request | {"client": call.client, "session": ledger.storable(call.session)}
    if id != field(known, "id"):
        ledger.decide(
            call,
            "boundary",
            "act" if binds(rule) else "shadow",
            id=str(id),
            model=call.model,
            rule=rule["name"],
            action=rule["action"],
            require=rule["require"],
            crossed=request["crossed"],
            figures=figures,
        )
    return request


def _live_answer(request: object, now: float) -> "Any":
    return field(request, "answer") if (number(request, "answer", "until") or 0) > now else None


def requests(now: float) -> "list[Request]":
    """Those of enforced rules from the last day, the newest first."""
    found = [
        request | {"answer": _live_answer(request, now)}
        for path in notes.in_folder(os.path.dirname(state.path(NOTES, "")))
        for request in notes.read(path).values()
        if field(request, "rule", "stage") == "enforce"
        and now - (number(request, "asked_at") or 0) < DAY
        and (_live_answer(request, now) or not field(request, "answer"))
    ]
    return sorted(found, key=lambda request: (-request["asked_at"], request["id"]))


def give(
    request: "Request", word: str, *, session: bool, actor: str, user: str, now: float
) -> bool:
    """False if the request was closed meanwhile. A denial never shortens an earlier one."""
    with state.Editing(NOTES, request["scope"]) as note:
        current = note.get(key := notes.digest(request["rule"]))
        if field(current, "id") != request["id"]:
            return False
        before = _live_answer(current, now)
        if word == field(before, "word") == "denied":
            session = session or before["session"]
        note[key]["answer"] = {"word": word, "session": session, "user": user, "until": now + DAY}
        ledger.answer(request["id"], word, actor=actor, user=user, session=session)
    return True


def count(rules: "list[Rule]", now: float) -> None:
    with state.Editing(COUNTS, "") as note:
        for name in (rule["name"] for rule in rules):
            note[name] = {"matches": int(number(note, name, "matches") or 0) + 1, "last_at": now}


def counts() -> "dict[str, Any]":
    """`matches` and `last_at`, by the rule's name."""
    return state.read(COUNTS, "")
