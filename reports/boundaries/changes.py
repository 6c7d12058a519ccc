"""Answer a boundary, move one between stages, and renew the figures that they test."""

import getpass
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...guards.boundaries import answers
from ...guards.boundaries.policy import remote_role
from ...settings import clock, epoch
from ...settings.errors import Refused, TokenOpsError, UsageError

if TYPE_CHECKING:
    from .options import BoundaryAnswer

# What each client sets for the commands that its agent runs.
AGENT_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "AI_AGENT"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_SANDBOX"),
    *("OPENCODE", "OPENCODE_PID", "OPENCODE_SESSION_ID"),
    *("CURSOR_AGENT", "GEMINI_CLI"),
)
LISTED = "`tokenops boundaries status` lists"


@dataclass(frozen=True, slots=True)
class Answered:
    id: str
    rule: str
    answer: str
    covers: str
    user: str


def require_a_person(command: str) -> None:
    """The agent that a boundary stopped can run commands too, and can fake a terminal."""
    if found := next(filter(os.environ.get, AGENT_VARIABLES), None):
        raise Refused(
            f"`tokenops {command}` does not run inside an agent ({found} is set). "
            "Run it in a terminal of your own."
        )


def open_request(id: str) -> dict[str, Any]:
    requests = answers.requests(epoch.seconds())
    if request := next((each for each in requests if each["id"] == id.strip()), None):
        return request
    raise UsageError(
        f"Nothing waits on {id!r}: its answer was used, it is over a day old, or it is mistyped. "
        f"{LISTED} what does."
    )


def approvable(id: str) -> dict[str, Any]:
    rule = (request := open_request(id))["rule"]
    if role := remote_role(rule):
        raise Refused(f"The organisation's {role} answers {rule['name']}. You can only deny it.")
    if rule["require"] == "deny":
        fix = f"To lift it, run `tokenops boundaries demote {rule['name']}`."
        raise Refused(
            f"{rule['name']} requires deny, so it takes no approval. "
            + ("The organisation set it." if rule["source"] == "org" else fix)
        )
    return request


def covers(request: dict[str, Any], session: bool) -> str:
    if request["rule"]["action"] in ("model_route", "share"):
        return "the next 24 hours" if session else "the next time"
    return "the rest of the session, up to a day" if session else "the agent's next step"


def give(request: dict[str, Any], word: str, *, session: bool, actor: str) -> Answered:
    user, now = _user(), epoch.seconds()
    if not answers.give(request, word, session=session, actor=actor, user=user, now=now):
        raise TokenOpsError(f"{request['id']} was closed meanwhile. {LISTED} what waits.")
    return Answered(request["id"], request["rule"]["name"], word, covers(request, session), user)


def deny(options: "BoundaryAnswer", *, actor: str) -> Answered:
    """The only answer that a program can give."""
    if options.decision != "deny":
        raise Refused("A program can only deny. The user approves with `tokenops approve ID`.")
    return give(open_request(options.id), "denied", session=options.session, actor=actor)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "the user"


def set_stage(name: str, stage: str, *, actor: str) -> bool:
    """Whether that was a change."""
    from ...pipelines.snapshot import write_snapshot
    from ...settings.boundary_edits import set_rule_stage

    if name.startswith("org:"):
        raise Refused(f"{name} would be the organisation's rule, and only it sets the stage.")
    changed = set_rule_stage(name, stage, actor=actor)
    write_snapshot()
    return changed


def renew_figures() -> None:
    from ...settings.config import load_config
    from ...settings.sections.boundaries import FIGURE_DAYS
    from ..answer import opened

    config = load_config()
    if config.needs_figures:
        with opened(("turns", "readings", "events"), clock.last_days(FIGURE_DAYS)) as context:
            from ...pipelines.boundary_figures import write_figures  # Polars waits for the workers

            write_figures(context.run)
