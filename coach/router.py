"""Choose the model for a proxied request. Only active mode changes one; passive mode records.

A `route` decision has `model` (as asked for), `advised_model`, and this evidence:

    provider, workflow_id, agent_id, execution_id   of the request
    source    trial, rule, evidence, smart or policy; a rule has `rule`, its from_model
    quality   the confidence that was configured, if any
    why       what kept it from being applied: passive or boundary; null if it was applied

A `route_proposal` has the same, with `key` and `ceiling`. It is recorded once, when it is raised.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from ..guards import ledger
from ..guards.boundaries import crossing
from ..guards.boundaries.figures import Figures
from ..guards.calls import Call
from ..pipelines.offers import price_now
from ..settings import epoch, snapshot
from ..settings.config import Config
from ..settings.sections.coach import rungs
from ..settings.sections.routing import PROPOSAL, ROUTE, SERVED, same_model
from . import proposals, trials
from . import route_policy as policy
from .route_policy import Choice
from .turn_kinds import is_mechanical

CLIENT = "proxy"


class Request(NamedTuple):
    provider: str
    model: str
    workflow_id: str | None = None
    agent_id: str | None = None
    session_id: str | None = None
    execution_id: str | None = None
    body: Callable[[], dict[str, Any] | None] = lambda: None


class Route(NamedTuple):
    model: str  # the one asked for, if nothing applies
    fallbacks: tuple[str, ...] = ()
    refusal: str | None = None  # why the request must not be sent
    decision_id: str | None = None


def has_a_say(request: Request, config: Config) -> bool:
    """False where `route` would do nothing. Unlike that, it takes no lock and writes nothing."""
    provider, asked = request.provider, request.model
    return bool(
        trials.concerns(provider, asked, request.execution_id)
        or policy.rule_for(config, provider, asked)
        or _trusted(request, config)
        or _short_of_plan(provider, config)
        or _forbidden(config, provider, asked)
    )


def route(request: Request, config: Config) -> Route:
    provider, asked = request.provider, request.model
    choice = _wanted(request, config)
    moved = _taken(request, config, choice) if choice else Route(asked)
    if not _forbidden(config, provider, moved.model):
        return moved
    if config.mode != "active" and moved.decision_id:  # the route recorded would have mended it
        return moved
    if other := policy.replacement(config, provider, asked, _price):
        moved = _taken(request, config, other)
        if moved.model != asked or config.mode != "active":
            return moved
    if config.mode != "active":
        return Route(asked, decision_id=_record(request, config, None, why="passive"))
    refusal = f"TokenOps: model_policy forbids {asked}, and no permitted model can take its place."
    return Route(asked, refusal=refusal, decision_id=_record(request, config, None))


def served(decision_id: str, response_id: str) -> None:
    """Tie a route to the turn that came of it, from which its saving is worked out."""
    ledger.answer(decision_id, SERVED, response_id=response_id)


def idle_reason(config: Config, *, daemon_runs: bool) -> str | None:
    """Why no request's model can be changed. None if one can."""
    if config.mode != "active":
        return "the mode is passive: `tokenops mode active`"
    if not config.providers:
        return "the proxy has no upstream: `tokenops provider set`"
    return None if daemon_runs else "no daemon runs: `tokenops start`"


def _wanted(request: Request, config: Config) -> Choice | None:
    """A trial comes first, then a rule, then what trials have shown, then smart routing."""
    provider, asked = request.provider, request.model
    execution = request.execution_id if config.mode == "active" else None  # or arms would mislead
    if arm := trials.arm_model(provider, asked, execution, request.session_id):
        return Choice("trial", arm) if policy.permitted(config, provider, arm) else None
    if rule := policy.rule_for(config, provider, asked):
        return policy.by_rule(config, rule)
    if (trusted := _trusted(request, config)) and policy.permitted(config, provider, trusted):
        return Choice("evidence", trusted)
    choice = for_mechanical_work(provider, asked, config)
    return choice if choice and is_mechanical(request.body()) else None


def for_mechanical_work(provider: str, model: str, config: Config) -> Choice | None:
    """Smart routing's choice, if a window is full enough to call for one."""
    short = _short_of_plan(provider, config)
    return policy.cheapest(config, provider, model, _price) if short else None


def _taken(request: Request, config: Config, choice: Choice) -> Route:
    """The route, once the mode, the ceiling and the boundaries have had their say."""
    provider, asked = request.provider, request.model
    if same_model(asked, choice.model) or not _agreed(request, config, choice):
        return Route(asked)
    if config.mode != "active":
        return Route(asked, decision_id=_record(request, config, choice, why="passive"))
    limits = _snapshot()
    ids = {"workflow_id": request.workflow_id or "", "agent_id": request.agent_id or ""}
    ruling = crossing.check(
        limits, "model_route", choice.model, provider=provider, client=CLIENT, **ids
    )
    if ruling.refusal:
        held = _record(request, config, choice, why="boundary", boundary_id=ruling.id)
        return Route(asked, decision_id=held)
    fallbacks = tuple(
        each
        for each in choice.fallbacks
        if same_model(asked, each)
        or not (
            policy.ceiling_over(config, provider, each, _price)
            or crossing.holds_route(limits, each, provider, **ids)
        )
    )
    return Route(choice.model, fallbacks, decision_id=_record(request, config, choice))


def _agreed(request: Request, config: Config, choice: Choice) -> bool:
    """A route over the ceiling waits for the user, as may one that the user did not write."""
    ceiling = policy.ceiling_over(config, request.provider, choice.model, _price)
    if not (ceiling or (choice.source in ("smart", "evidence") and _rung(config) == "ask")):
        return True
    asked = ledger.storable(request.model)
    proposal, new = proposals.raised(request.provider, asked, choice.model, ceiling)
    if new:
        _record(request, config, choice, proposal, key=proposal.key, ceiling=ceiling)
    return proposal.status == "approved"


def _price(model: str) -> float | None:
    """Seeing whether the rates have changed takes longer than all the rest of a route."""
    return _price_during(int(epoch.stopwatch()), model)


@lru_cache(64)
def _price_during(second: int, model: str) -> float | None:
    return price_now(model)


def _rung(config: Config) -> str:
    return rungs(config.coach, config.coaching)["models"]


def _forbidden(config: Config, provider: str, model: str) -> bool:
    forbidding = config.model_policy.allow or config.model_policy.deny
    return bool(forbidding) and not policy.permitted(config, provider, model)


def _trusted(request: Request, config: Config) -> str | None:
    heeded = _rung(config) in ("ask", "autonomous")
    return trials.trusted_model(request.provider, request.model) if heeded else None


def _short_of_plan(provider: str, config: Config) -> bool:
    """Whether smart routing is on, and a window is fuller than it allows."""
    if not (smart := config.optimizer.smart_routing).enabled:
        return False
    call = Call(CLIENT, {})
    call.provider = provider
    left = Figures(call, {}, [], epoch.seconds()).plan_left_pct({"minutes": None})
    return left is not None and round(100 - left, 6) > smart.window_pct_above


def _snapshot() -> dict[str, Any]:
    from ..pipelines.snapshot import write_snapshot

    return snapshot.current(epoch.seconds()) or write_snapshot()


def _record(
    request: Request,
    config: Config,
    choice: Choice | None,
    proposal: proposals.Proposal | None = None,
    **evidence: Any,
) -> str | None:
    """With no choice, the model policy refused the request. A full disk fails no request."""
    if not config.storage.enabled:
        return None
    stage = "advise" if proposal else "shadow" if evidence.get("why") else "act"
    for name in ("provider", "workflow_id", "agent_id", "execution_id"):
        evidence[name] = ledger.storable(getattr(request, name)) or None
    if choice:
        evidence |= {"quality": choice.quality, "rule": choice.rule}
    with suppress(OSError):
        return ledger.decide(
            (CLIENT, request.session_id or ""),
            PROPOSAL if proposal else ROUTE,
            stage,
            id=proposal and proposal.decision_id,
            model=request.model,
            advised_model=choice and choice.model,
            source=choice.source if choice else "policy",
            **evidence,
        )
    return None
