"""Put a step to the boundaries. The hook, the router and whatever shares figures all ask here."""

from ...settings import epoch, kept_rules
from ..calls import Call
from .figures import Figures
from .policy import binds, crossed, remote_role, weigh

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .answers import Request
    from .policy import Rule


class Ruling:
    refusal: str | None = None  # why the step must not go ahead; None when it may
    question: str | None = None  # the refusal as a question, if a client's prompt may answer it
    id: str | None = None  # of the decision that stopped it

    def __init__(self, undecided: "list[tuple[Rule, str]]") -> None:
        self.undecided = undecided  # enforced rules, each with the figure that could not be read


def check(
    snapshot: "dict[str, Any]",
    action: str,
    subject: str,
    *,
    provider: str | None = None,
    client: str = "tokenops",
    session: str = "",
    **known: str,
) -> Ruling:
    """For `share` to a destination (`team`, `otel`), or `model_route` to a model.

    Ask once for each step, just before it: an approval for one step is used up by asking.
    `known` can give a route's `workflow_id` and `agent_id`.
    """
    rules, figures = _step(snapshot, action, subject, provider, client, session, known)
    return rule_on(rules, (action,), figures, f"{action} {subject}")


def holds_route(snapshot: "dict[str, Any]", model: str, provider: str, **known: str) -> bool:
    """Whether an enforced rule covers a route that may never be taken. It records nothing."""
    rules, figures = _step(snapshot, "model_route", model, provider, "tokenops", "", known)
    return any(binds(rule) for rule, _ in weigh(rules, ("model_route",), figures.read)[0])


def _step(
    snapshot: "dict[str, Any]",
    action: str,
    subject: str,
    provider: str | None,
    client: str,
    session: str,
    known: "dict[str, str]",
) -> "tuple[list[Rule], Figures]":
    call = Call(client, {})
    call.session, call.provider = session, provider
    if action == "share":
        known["destination"] = subject
    else:
        call.model = subject
    compiled, now = kept_rules.in_force(snapshot), epoch.seconds()
    return compiled["rules"], Figures(call, snapshot, compiled["limits"], now, **known)


def rule_on(rules: "list[Rule]", actions: tuple[str, ...], figures: Figures, scope: str) -> Ruling:
    """An answer holds for its scope."""
    matches, undecided = weigh(rules, actions, figures.read)
    ruling = Ruling([(rule, key) for rule, key in undecided if binds(rule)])
    if not matches:
        return ruling
    from . import answers

    request: Request | None
    try:
        answers.count([rule for rule, _ in matches], figures.now)
        request = answers.settle(matches, figures.call, scope, figures.now)
    except OSError:  # an approval that cannot be used up would let every step through
        request = next((_unsaved(rule, found) for rule, found in matches if binds(rule)), None)
    if request:
        rule, ruling.id = request["rule"], request["id"]
        why = f"TokenOps boundary {rule['name']}: {request['crossed']}."
        ruling.refusal = f"{why} {_what_next(request)}"
        if rule["require"] == "ask" and not request.get("answer"):
            for_good = f" To stop asking: `tokenops approve {ruling.id} --session`."
            ruling.question = f"{why} Go on?{for_good if ruling.id else ''}"
    return ruling


def _unsaved(rule: "Rule", figures: "dict[str, Any]") -> "Request":
    return {"rule": rule, "crossed": crossed(rule, figures), "id": None}


def _what_next(request: "Request") -> str:
    rule, id = request["rule"], request["id"]
    if not id:
        return "This step is refused, and ~/.tokenops cannot be written to take an approval."
    if rule["require"] == "deny":
        return f"The rule refuses this step ({id}). Do not work around it: tell the user."
    if answer := request["answer"]:
        what = "such steps for now" if answer["session"] else "this step"
        return f"{answer['user']} denied {what} ({id}). Do not work around it."
    if role := remote_role(rule):
        return f"This step waits for the organisation's {role} to approve {id}."
    role = rule["require"].partition(":")[2]
    return (
        f"This step needs approval{f' from the {role}' if role else ''}. Stop and tell the user, "
        f"who can run `tokenops approve {id}` in a terminal of their own."
    )
