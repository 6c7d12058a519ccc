"""Words for a budget's window, which `budget list` and the finding share."""

import shlex
from collections.abc import Sequence
from datetime import date, datetime

from ...settings import clock
from ...settings.sections.budgets import Budget
from ...settings.sections.general import AllocationRule
from ..finding_words import Figures, Words
from ..words import count, day_name, dollars, duration, tokens

UNITS = {"spend": "billed", "equivalent": "at API prices", "tokens": "tokens"}
PERIODS = {"daily": "day", "weekly": "week", "monthly": "month"}


def amount(value: float | None, basis: str, left_out: int = 0) -> str:
    if value is None:
        return "unknown"
    return tokens(value) + "+" * (left_out > 0) if basis == "tokens" else dollars(value, left_out)


def percent(value: float) -> str:
    """Rounded down, so that 100% means spent."""
    return f"{int(value):,}%"


def gaps(f: Figures) -> list[tuple[str, str, str]]:
    """Why a window's figure leaves turns out, what to do about it, and the command."""
    found: list[tuple[str, str, str]] = []
    if unknown := f["unknown_billing_turns"]:
        why = f"nothing says whether a plan covered {count(unknown, 'turn')} of {f['turns']:,}"
        advice = "Say how you pay each provider; --basis equivalent needs no plan."
        found.append((why, advice, "tokenops plan set PROVIDER PLAN"))
    if unpriced := f["unpriced_turns"]:
        why = f"no price is known for {count(unpriced, 'turn')} of {f['turns']:,}"
        advice = "Fetch newer prices, or give the model yours with `tokenops pricing set`."
        found.append((why, advice, "tokenops pricing refresh"))
    if silent := f["unknown_usage"]:
        why = f"the usage of {count(silent, 'proxied response')} is not all known"
        found.append((why, "See whose they were.", "tokenops provider list"))
    return found


def scopes(workflow: str | None, agent: str | None, tag: str | None) -> list[str]:
    named = {"workflow": workflow, "agent": agent, "tag": tag}
    return [f"{kind} {value}" for kind, value in named.items() if value]


def equivalent_command(name: str) -> str:
    return f"tokenops budget set {shlex.quote(name)} --basis equivalent"


def unmatched_tag(budget: Budget, rules: Sequence[AllocationRule]) -> list[str]:
    key, _, value = (budget.tag or "").partition("=")
    if not key or any(getattr(rule.tags, key) == value for rule in rules):
        return []
    return [
        f"{budget.name}: no allocation rule sets {budget.tag}, so it counts nothing. "
        "Add one under allocation.rules in the config."
    ]


def budget_words(f: Figures) -> Words:
    subject, basis, missing = f"Budget {f['name']}", f["basis"], gaps(f)
    used, limit = amount(f["used"], basis, len(missing)), amount(f["limit"], basis)
    left = (datetime.fromisoformat(f["resets_at"]) - clock.now()).total_seconds()
    facts = [f"{used} of {limit} {UNITS[basis]}", f"it resets in {duration(left)}"]
    if f["reaches_limit_on"]:
        end = f"{amount(f['projected'], basis, len(missing))} by the {PERIODS[f['window']]}'s end"
        facts.insert(1, f"{count(f['history_days'], 'day')} of history point to {end}")
    facts += [why for why, _, _ in missing]
    if f["mode"] == "hard":
        enforced = f["stage"] == "enforce"
        facts.append(f"this hard window is {'enforced' if enforced else 'still in shadow'}")
    evidence = "; ".join(facts[f["used"] is None :])
    if f["state"] == "exceeded":
        title = f"{subject} is spent for the {PERIODS[f['window']]}"
    elif f["state"] in ("warning", "critical"):
        title = f"{subject} has used {percent(f['used_percent'])} of its {f['window']} limit"
    elif f["reaches_limit_on"]:
        day = date.fromisoformat(f["reaches_limit_on"])
        title = f"{subject} is heading over its {f['window']} limit on {day_name(day)}"
    else:
        how = "cannot tell" if f["used"] is None else "knows only part of"
        title = f"{subject} {how} what this {PERIODS[f['window']]} has cost"
        return Words(title, evidence, *missing[0][1:])
    since = "month" if f["window"] == "monthly" else "today"
    since = f["opened_at"] if f["window"] == "weekly" else since
    cut = f["tag"].partition("=")[0] if f["tag"] else "subagent" if f["agent_id"] else "session"
    action = "See what used it, or raise the limit with `tokenops budget set`."
    return Words(title, evidence, action, f"tokenops spend --since {since} --by {cut}")
