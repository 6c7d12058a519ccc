"""The plans in force: those stored, with what the config and the clients have said since."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

import polars as pl
from msgspec.structs import replace

from ..settings.config import load_config, overrides
from ..settings.periods import EPOCH
from ..settings.plan_history import FILE, Binding, Span, holders, in_force, spans
from ..settings.plans import Plan, plan_named, provider_named, versions
from ..settings.sections.general import PlanLimits
from ..settings.sign_ins import account_at, agent_folder, sign_in_file
from ..settings.state_files import read_lines
from ..transforms.measures import TIMESTAMP
from ..wiring.reported_plans import CODEX_PLANS, claude_plan
from .readers.registry import configured_agents

PERIOD = {
    **dict.fromkeys(("provider", "account", "plan", "display"), pl.String),
    **dict.fromkeys(("since", "until"), TIMESTAMP),
    "monthly_usd": pl.Float64,  # the list price
    "price": pl.Float64,  # the user's own, in `currency`
    "currency": pl.String,
    "spend_limit_usd": pl.Float64,
    "limit_window": pl.String,
    "rate_factor": pl.Float64,
    "covers": pl.Boolean,
    "actor": pl.String,
    "reported": pl.String,
    "bound_at": TIMESTAMP,  # `since` is later where the catalog has changed
    "own_line": pl.Boolean,  # false where an account follows the plan for all accounts
}


def stored_bindings() -> list[Binding]:
    return [line for line in read_lines(FILE, Binding) if not line.plan or line.plan in versions()]


def plan_bindings(readings: pl.LazyFrame, now: datetime) -> list[Binding]:
    """The history as the next refresh will leave it, except where a variable names the plan."""
    stored, forced = stored_bindings(), _configured(by_variable=True)
    history = [*stored, *unstored_bindings(stored, readings, now)]
    return [line for line in history if line.provider not in forced] + [
        Binding(provider, plan, now, actor="environment") for provider, plan in forced.items()
    ]


def unstored_bindings(
    stored: Sequence[Binding], readings: pl.LazyFrame, now: datetime
) -> list[Binding]:
    """Each report that differs from its account's last, then each plan typed into the config."""
    last = {(line.provider, line.account): line for line in stored if line.reported}
    news: list[Binding] = []
    for report in (*_claude_reports(now), *_codex_reports(readings)):
        known = last.get(holder := (report.provider, report.account))
        if not known or (known.plan != report.plan and known.recorded <= report.recorded):
            last[holder] = replace(report, since=known and report.recorded)
            news.append(last[holder])
    for provider, plan in _configured(by_variable=False).items():
        current = in_force(stored, provider, None, now)
        if not current or current.binding.plan != plan:
            since = now if (provider, None) in holders(stored) else EPOCH
            news.append(Binding(provider, plan, now, since, actor="config"))
    return news


def plan_periods(plan_bindings: Sequence[Binding]) -> pl.LazyFrame:
    """One row per provider, account and span of one plan's terms.

    A null account stands for every account that has no row of its own.
    """
    rows = [
        row
        for provider, account in holders(plan_bindings)
        for span in spans(plan_bindings, provider, account)
        for terms in versions()[span.binding.plan]
        if (row := _period(account, span, terms))
    ]
    return pl.LazyFrame(rows, PERIOD, orient="row")


def price_rates(plan_bindings: Sequence[Binding]) -> dict[str, float]:
    """Units to the dollar of each currency that a price was given in, where a rate is known."""
    from .exchange import exchange_rate

    money, rates = load_config().money, dict[str, float]()
    for code in {line.currency for line in plan_bindings if line.currency}:
        own = money if code == money.currency else replace(money, currency=code, per_usd=None)
        if per_usd := exchange_rate(own)[0].per_usd:
            rates[code] = per_usd
    return rates


def limits_of(provider: str) -> PlanLimits:
    named = {provider_named(name): each for name, each in load_config().plan_limits.items()}
    return named.get(provider, PlanLimits())


def client_roots(harness: str) -> list[str]:
    agents = [agent for agent in configured_agents() if agent.harness == harness]
    return [str(root) for agent in agents for root in agent.roots()]


def _period(account: str | None, span: Span, terms: Plan) -> tuple[object, ...] | None:
    line, limits = span.binding, limits_of(span.binding.provider)
    first = terms is versions()[terms.id][0]
    starts_at, ends_at = terms.span()
    since, until = span.since if first else max(span.since, starts_at), min(span.until, ends_at)
    if since >= until:
        return None
    return (
        *(line.provider, account, line.plan, terms.display, since, until, terms.monthly_usd),
        line.price,
        None if line.price is None else line.currency or "USD",
        line.spend_limit_usd or (None if terms.covers else limits.spend_limit_usd),
        line.limit_window or limits.window,
        line.rate_factor or limits.rate_factor,
        *(terms.covers, line.actor, line.reported, span.since, line.account == account),
    )


def _configured(*, by_variable: bool) -> dict[str, str]:
    forced = {each.key[1] for each in overrides() if each.key[0] == "plans"}
    return {
        provider_named(name): plan_named(provider_named(name), plan)
        for name, plan in load_config().plans.items()
        if (name in forced) == by_variable
    }


def _claude_reports(now: datetime) -> Iterator[Binding]:
    """Of two folders with one sign-in, an idle one may name an old plan: the first speaks."""
    seen: set[str] = set()
    for root in client_roots("claude-code"):
        found = claude_plan(Path(sign_in_file("claude-code", agent_folder(root))))
        if found and (account := account_at("claude-code", root)) not in seen:
            seen.add(account)
            yield Binding("anthropic", found[0], now, None, account, "claude-code", found[1])


def _codex_reports(readings: pl.LazyFrame) -> Iterator[Binding]:
    """A session speaks once for each plan, since one left running repeats an old name."""
    named = (
        readings.filter(pl.col("harness") == "codex", pl.col("plan").is_in(list(CODEX_PLANS)))
        .group_by("account", "session_id", "plan")
        .agg(pl.col("time").min())
        .sort("account", "time", "plan")
        .filter(pl.struct("account", "time").is_last_distinct())
        .select("account", "plan", "time")
    )
    for account, name, at in named.collect().iter_rows():
        yield Binding("openai", CODEX_PLANS[name], at, None, account, "codex", name)
