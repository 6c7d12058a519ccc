"""Every recorded switch of plan, sign-in and base URL, oldest first."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from ...pipelines.plan_changes import ROUTES_FILE, Route
from ...settings.periods import EPOCH
from ...settings.plan_history import Binding, starts
from ...settings.state_files import read_lines
from ..answer import Context
from .options import PlanOptions

PROVIDERS = {"claude-code": "anthropic", "codex": "openai"}


@dataclass(frozen=True, slots=True)
class Switch:
    since: datetime | None  # None when it covers all earlier history
    provider: str
    account: str | None
    plan: str | None  # None where a plan ended
    recorded: datetime
    actor: str | None
    reported: str | None
    price: float | None
    currency: str | None
    spend_limit_usd: float | None
    limit_window: str | None
    rate_factor: float | None


@dataclass(frozen=True, slots=True)
class SignIn:
    since: datetime
    harness: str
    folder: str
    account: str
    base_url: str | None


@dataclass(frozen=True, slots=True)
class PlanHistory:
    switches: list[Switch]
    sign_ins: list[SignIn]
    warnings: list[str]
    demo: bool


def build(options: PlanOptions, context: Context) -> PlanHistory:
    history: list[Binding] = context.run["plan_bindings"]
    switches = [
        _switch(since, line) for since, line in starts(history) if options.wants(line.provider)
    ]
    sign_ins = [
        SignIn(route.since, route.harness, route.folder, route.account, route.base_url)
        for route in read_lines(ROUTES_FILE, Route)
        if options.wants(PROVIDERS.get(route.harness))
    ]
    return PlanHistory(switches, sign_ins, context.warnings, context.demo)


def _switch(since: datetime, line: Binding) -> Switch:
    own = {"since": since if since > EPOCH else None, "plan": line.plan or None}
    return msgspec.convert(msgspec.structs.asdict(line) | own, Switch)
