"""The organisation's signed boundaries, and the requests that wait for a role's answer."""

from base64 import b64encode
from typing import Annotated, Any, Literal

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import Meta
from sqlalchemy import or_, select

from ...settings import clock
from ...settings.sections.boundaries import Boundary
from ...settings.team_wire import ROLES, Role, SignedRules, canonical
from .calls import Body, Call, Name, Refusal, Text, at_least, malformed, missing
from .models import Approval

MOST_APPROVALS = 500


class Rules(Body):
    rules: Annotated[list[Boundary], Meta(max_length=200)]


class Request(Body):
    id: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{1,64}\Z")]
    rule: Name
    action: Name
    client: Text
    role: Role
    figures: Annotated[dict[Name, float | Text | None], Meta(max_length=20)] = {}


class Answer(Body):
    decision: Literal["approved", "denied"]


def signed(call: Call) -> SignedRules:
    org = call.me.org
    key = Ed25519PrivateKey.from_private_bytes(org.signing_key)
    signature = b64encode(key.sign(canonical(org.rules, org.rules_version))).decode()
    public_key = b64encode(key.public_key().public_bytes_raw()).decode()
    return SignedRules(org.rules, org.rules_version, signature, public_key)


def replace(call: Call) -> SignedRules:
    rules = call.body(Rules).rules
    names = [each.name for each in rules]
    for rule in rules:
        if names.count(rule.name) > 1:
            raise malformed(f"two rules are named {rule.name!r}")
        if rule.require.partition(":")[2] not in ("", *ROLES):
            raise malformed(f"the approver of {rule.name!r} must be one of {', '.join(ROLES)}")
    org = call.me.org
    org.rules = msgspec.to_builtins(rules)
    # By the clock, so that it also passes the versions that a restored database has forgotten.
    org.rules_version = max(org.rules_version + 1, int(clock.now().timestamp()))
    call.audit("boundaries", ", ".join(names) or "none")
    return signed(call)


def ask(call: Call) -> Any:
    """Asking again is how a machine learns the answer."""
    asked, me = call.body(Request), call.me
    if not (approval := call.db.get(Approval, (me.org_id, asked.id))):
        request = msgspec.to_builtins(asked)
        approval = Approval(org_id=me.org_id, id=asked.id, role=asked.role, request=request)
        approval.member = me
        call.db.add(approval)
        call.db.flush()
    if approval.member is not me:
        raise Refusal(409, "Another request has this id.", "Ask under a new one.")
    return _described(call, approval)


def approvals(call: Call) -> Any:
    """The caller's own requests, and those that their role may answer."""
    reached = Approval.role.in_([role for role in ROLES if at_least(call.me, role)])
    rows = call.db.scalars(
        select(Approval)
        .where(Approval.org_id == call.me.org_id, or_(Approval.member_id == call.me.id, reached))
        .order_by(Approval.asked_at.desc(), Approval.id)
        .limit(MOST_APPROVALS)
    )
    return [_described(call, each) for each in rows.all()]


def decide(call: Call, answer: Answer | None = None) -> Any:
    if not (approval := call.db.get(Approval, (call.me.org_id, call.id))):
        raise missing("request")
    decision = (answer or call.body(Answer)).decision
    if not at_least(call.me, approval.role):
        raise Refusal(
            403, f"This request needs the role {approval.role}.", "Ask someone who has it."
        )
    if approval.member is call.me and decision == "approved":
        raise Refusal(403, "You cannot approve your own request.", "Ask a colleague.")
    if approval.decision:
        raise Refusal(409, f"{approval.decided_by} has {approval.decision} it.", "That is final.")
    approval.decision, approval.decided_by = decision, call.me.name
    call.audit(decision, approval.member.name, approval.request["rule"])
    return _described(call, approval)


def _described(call: Call, approval: Approval) -> dict[str, Any]:
    return approval.request | {
        "requester": approval.member.name,
        "is_yours": approval.member is call.me,
        "asked_at": approval.asked_at,
        "decision": approval.decision,
        "decided_by": approval.decided_by,
    }
