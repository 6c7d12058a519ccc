"""Fetch the organisation's boundaries, and carry their requests and answers to and fro."""

from typing import Any, Literal

from msgspec import Struct

from ...guards.boundaries import answers
from ...guards.boundaries.policy import IDS, remote_role
from ...pipelines.snapshot import write_snapshot
from ...reports.words import printable
from ...settings import epoch, org_rules
from ...settings.config import load_config
from ...settings.enrolment import editing, enrolment
from ...settings.errors import TokenOpsError
from ...settings.team_wire import SignedRules
from .server import Server


class Answer(Struct):
    decision: Literal["approved", "denied"] | None = None
    decided_by: str | None = None


def renew() -> list[str]:
    """Returns warnings: when the server fails, the last rules hold and an upload may still work."""
    try:
        fetch_rules()
        exchange_approvals()
    except TokenOpsError as error:
        return [f"The organisation's boundaries were not renewed: {error}"]
    return []


def fetch_rules() -> None:
    team = load_config().team
    joined = enrolment(team)
    fetched = Server(joined.url, joined.device_token).ask("GET boundaries", kind=SignedRules)
    before = org_rules.held()
    with editing(team) as current:
        if current.device_id == joined.device_id:
            org_rules.store(fetched)
    if (after := org_rules.held()) != before:
        write_snapshot()
    if after.fault:
        raise TokenOpsError(after.fault)


def exchange_approvals() -> None:
    """Asking again under the same id returns the answer, once there is one."""
    now, rules = epoch.seconds(), org_rules.held().rules
    for request in answers.requests(now):
        if request["rule"] in rules and remote_role(request["rule"]) and not request["answer"]:
            joined = enrolment(load_config().team)
            server = Server(joined.url, joined.device_token)
            answer = server.ask("POST approvals", _told(request), Answer)
            if word := answer.decision:
                user = printable(answer.decided_by or joined.org_name)[:100]
                answers.give(request, word, session=False, actor="team", user=user, now=now)


def _told(request: dict[str, Any]) -> dict[str, Any]:
    """No session, and no workflow or subagent, whose names are someone's text."""
    rule, figures = request["rule"], request["figures"]
    return {
        "id": request["id"],
        "rule": rule["name"],
        "action": rule["action"],
        "client": request["client"],
        "role": remote_role(rule),
        "figures": {key: value for key, value in figures.items() if key not in IDS},
    }
