"""The hook before every tool call: it applies the boundaries, and keeps the agent off them."""

from ...settings import epoch, kept_rules, notes, places
from ..calls import BEFORE_TOOL, Call, Verdict
from ..payload import number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .policy import Rule

SUBAGENT_TOOLS = ("agent", "task", "subagent")
EVERY_CALL = ("continue", "spend")
HOOK_ACTIONS = (*EVERY_CALL, "subagent_model")
REPEAT_SECONDS = 1800
SEE = "`tokenops boundaries status` says more."
TOO_INVOLVED = (
    "TokenOps: this call is too involved to check against the enforced boundaries. "
    "Split it into smaller ones."
)


def respond(call: Call, config: "dict[str, Any]", options: "dict[str, str]") -> Verdict | None:
    compiled = kept_rules.in_force(config)
    enforcing = any(r["stage"] == "enforce" and r["require"] != "allow" for r in compiled["rules"])
    if enforcing and not call.payload:
        return Verdict(tell_user="TokenOps could not read this call, so no boundary checked it.")
    if call.event != BEFORE_TOOL or not (compiled["rules"] or config["broken"]):
        return None
    try:
        return _verdict(call, config, compiled, enforcing)
    except Exception as error:
        failed = f"TokenOps could not check its boundaries ({type(error).__name__}). {SEE}"
        return Verdict(tell_user=failed) if enforcing else None


def _verdict(
    call: Call, config: "dict[str, Any]", compiled: "dict[str, Any]", enforcing: bool
) -> Verdict:
    from .crossing import rule_on
    from .figures import LAKE_FIGURES, RENEWED_SECONDS, Figures, age
    from .policy import uses

    if enforcing:  # first, so that a refused attempt uses up no approval
        from .tampering import attempt

        try:
            what = attempt(call, compiled)
        except (TimeoutError, OverflowError, RecursionError):
            return Verdict(refuse=TOO_INVOLVED)
        if what:
            return Verdict(
                refuse=f"TokenOps: while a boundary is enforced, an agent may not {what}. "
                "Do not try another way. The user can do it in a terminal of their own."
            )
    now, tool = epoch.seconds(), call.tool.lower()
    spawns = tool in SUBAGENT_TOOLS or tool.endswith("spawn_agent")
    figures = Figures(call, config, compiled["limits"], now)
    scope = f"{call.client} {call.session}"
    ruling = rule_on(compiled["rules"], HOOK_ACTIONS if spawns else EVERY_CALL, figures, scope)
    needed = any(uses(rule, *LAKE_FIGURES) for rule in compiled["rules"])
    renewable = config["refreshing"] and not config["broken"]
    if needed and renewable and age(figures.stored, now) > RENEWED_SECONDS:
        _renew_figures(RENEWED_SECONDS, now)
    notices = list(_notices(call, config["broken"], enforcing, ruling.undecided))
    told = _unsaid(notices, scope, now) if notices else None
    if ruling.question and call.attended:
        return Verdict(ask=ruling.question, tell_user=told)
    return Verdict(refuse=ruling.refusal, tell_user=told)


def _notices(
    call: Call, broken: bool, enforcing: bool, undecided: "list[tuple[Rule, str]]"
) -> "Iterator[str]":
    from .policy import WORDS

    if broken and enforcing:
        yield "The TokenOps config does not load, so its boundaries hold as they last did."
    elif broken and b"enforce" in notes.content(places.config_file()):
        yield "The TokenOps config does not load, so no boundary is enforced."
    for rule, key in undecided:
        if not (key == "session_cost_usd" and _cost_is_coming(call)):
            yield (
                f"The TokenOps boundary {rule['name']} could not decide, and let the step "
                f"through: {WORDS[key][0]} is not known."
            )


def _cost_is_coming(call: Call) -> bool:
    """No session has a cost before its first turn ends, which is not worth saying every time."""
    from .. import session_cost
    from .tampering import hook_files

    files = hook_files().get(call.client, ())
    wired = any(b"coach-hook" in notes.content(path) for path in files)
    return wired and not session_cost.is_kept(call.client, call.session)


def _unsaid(notices: list[str], scope: str, now: float) -> str | None:
    """A notice is given once in a while, or every time if that cannot be remembered."""
    try:
        news = _due(("boundaries-said", scope), notices, REPEAT_SECONDS, now)
    except OSError:
        news = notices
    return " ".join([*news, SEE]) if news else None


def _renew_figures(seconds: float, now: float) -> None:
    """With no daemon, this keeps them a minute old at most for as long as an agent works."""
    try:
        due = _due(("boundaries-renewed", ""), ["at"], seconds, now)
    except OSError:
        return  # nor could the figures be saved
    if due:
        from ...settings.background import TOKENOPS, start

        start(*TOKENOPS, "boundaries", "figures")


def _due(note: tuple[str, str], keys: list[str], seconds: float, now: float) -> list[str]:
    """Those whose turn last came so long ago. It is noted as having come now."""
    from .. import state

    with state.Editing(*note) as last:
        due = [key for key in keys if abs(now - (number(last, key) or 0)) >= seconds]
        last.update(dict.fromkeys(due, now))
    return due
