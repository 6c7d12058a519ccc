"""`plan set` and `plan unset`: check what was asked, record it, and say what holds now."""

import difflib
import math
import re
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ...settings import clock, periods
from ...settings.config import load_config, overrides
from ...settings.errors import UsageError
from ...settings.plan_history import Binding, Span, in_force, starts
from ...settings.plans import SPELLINGS, plan_named, provider_named, versions
from ...settings.sections.general import LimitWindow
from ...settings.values import Currency
from ..answer import Context, opened
from .options import PlanOptions

if TYPE_CHECKING:
    from ...pipelines.extract import OnProgress


@dataclass(frozen=True, slots=True)
class Terms:
    since: str | None = None
    price: float | None = None
    currency: str | None = None
    spend_limit: float | None = None
    limit_window: LimitWindow | None = None
    rate_factor: float | None = None


@dataclass(frozen=True, slots=True)
class PlanSet:
    provider: str
    account: str | None
    plan: str | None  # None when it was unset
    since: datetime | None  # None when it covers all earlier history
    plan_now: str | None  # another, when a later switch is on record
    changed: bool
    warnings: list[str]


def set_plan(
    provider: str,
    plan: str | None,
    account: str | None,
    terms: Terms,
    *,
    actor: str,
    on_progress: "OnProgress | None" = None,
) -> PlanSet:
    """With no `plan`, ends the one in force."""
    line = checked_binding(provider, plan, terms, actor)
    tables = ("readings",) if account is None else ("readings", "turns")
    with opened(tables, PlanOptions().window(), on_progress=on_progress) as context:
        from ...pipelines.plan_changes import bind, spans_now

        history: list[Binding] = context.run["plan_bindings"]
        account = None if account is None else _account(account, context)
        line = replace(line, account=account, recorded=clock.now())
        before = spans_now(line, history)
        changed = plan is not None or bool(before)
        if changed:
            history = bind(line, context.run["readings"])
    since = next((at for at, each in starts(history) if each is history[-1]), line.recorded)
    now = in_force(history, line.provider, account, line.recorded)
    after = spans_now(line, history)
    return PlanSet(
        line.provider,
        account,
        line.plan or None,
        since if changed and since > periods.EPOCH else None,
        now and now.binding.plan,
        changed,
        [*context.warnings, *_misspelt(line), *_replaced(before, after), *_outranked(line, after)],
    )


def _misspelt(line: Binding) -> list[str]:
    """Any name can be a provider's, so one that is nearly a known one is only pointed out."""
    sellers = {rows[0].provider or "" for rows in versions().values()}
    near = difflib.get_close_matches(line.provider, sellers | {*SPELLINGS}, 1, 0.85)
    if not line.plan or not near or near[0] == line.provider:
        return []
    return [f"Did you mean {near[0]}? `tokenops plan unset {line.provider}` takes this back."]


def checked_binding(provider: str, plan: str | None, terms: Terms, actor: str) -> Binding:
    provider = provider_named(provider)
    if not re.fullmatch("[a-z0-9][a-z0-9._-]{0,63}", provider):
        raise UsageError(f"The provider is {provider!r}. Give one from `spend --by provider`.")
    try:
        plan = "" if plan is None else plan_named(provider, plan)
    except ValueError as error:
        raise UsageError(str(error)) from None
    for option, value in (
        ("--spend-limit", terms.spend_limit),
        ("--rate-factor", terms.rate_factor),
    ):
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"{option} is {value:g}. Give a number above 0.")
    if terms.price is not None and not 0 <= terms.price < math.inf:
        raise UsageError(f"--price is {terms.price:g}. Give what you pay a month, 0 or more.")
    since = None if terms.since is None else periods.start_of("--since", terms.since)
    return Binding(
        provider,
        plan,
        clock.now(),
        since and max(since, periods.EPOCH),
        actor=actor,
        price=terms.price,
        currency=_currency(terms),
        spend_limit_usd=terms.spend_limit,
        limit_window=terms.limit_window,
        rate_factor=terms.rate_factor,
    )


def _currency(terms: Terms) -> str | None:
    if terms.price is None:
        if terms.currency:
            raise UsageError("--currency is the currency of --price. Give both, or neither.")
        return None
    try:
        return str(Currency(terms.currency or load_config().money.currency))
    except ValueError as error:
        raise UsageError(f"--currency is {terms.currency!r}. {error}") from None


def _account(prefix: str, context: Context) -> str:
    used = context.run["turns"].select("account").unique().collect()["account"]
    known = {*used, *(line.account for line in context.run["plan_bindings"])}
    found = [each for each in known if each and prefix and each.startswith(prefix.lower())]
    if len(found) != 1:
        raise UsageError(
            f"--account {prefix} matches {len(found) or 'no'} accounts. "
            "Give one from `tokenops spend --by account --since all`."
        )
    return found[0]


def _replaced(before: list[Span], after: list[Span]) -> list[str]:
    """With several sign-ins, a plan for all accounts may have been meant for one."""
    reported = [span.binding for span in before if span.binding.reported]
    holding = {span.binding.plan for span in after if not span.binding.account}
    return [
        f"Account {each.account} reported {each.plan}, which this replaces. "
        "Give --account to change one account alone."
        for each in reported
        if len(reported) > 1 and holding and each.plan not in holding
    ]


def _outranked(line: Binding, holding: list[Span]) -> list[str]:
    own = [span.binding for span in holding if span.binding.account not in (None, line.account)]
    variables = [each for each in overrides() if each.key[0] == "plans"]
    return [f"Account {each.account} keeps its own plan, {each.plan}." for each in own] + [
        f"{each.variable} is set and outranks this."
        for each in variables
        if provider_named(each.key[1]) == line.provider
    ]
