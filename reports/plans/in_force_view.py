from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from ..views.parts import agent_label, local_time, note, table
from ..words import dollars
from .in_force import Bound, PlanList
from .meters import alarm
from .window_words import left


def view(result: PlanList) -> Iterator[RenderableType]:
    if not result.plans:
        yield f"No plan is in force{f' for {result.provider}' * bool(result.provider)}."
        yield "Name yours with `tokenops plan set PROVIDER PLAN`; `tokenops plan catalog` has them."
        return
    yield plans_table(result.plans)
    yield ""
    yield note("`tokenops plan headroom` has every window, with its reset and pace.")


def plans_table(plans: list[Bound]) -> RenderableType:
    lines = table("PROVIDER", "PLAN", ">A MONTH", "SINCE", "SET BY", ">LEFT")
    for plan in plans:
        lines.add_row(
            with_account(plan.provider, plan.account),
            Group(
                plan.display,
                note(plan.plan),
                *map(note, limits(plan.spend_limit_usd, plan.limit_window, plan.rate_factor)),
            ),
            dollars(plan.monthly_usd) if plan.price is None else price(plan.price, plan.currency),
            local_time(plan.since, "always")[:10],
            agent_label(plan.actor or "-"),
            _left(plan),
        )
    return lines


def _left(plan: Bound) -> RenderableType:
    if plan.left_percent is None:
        return "-"
    used = 100 - plan.left_percent
    return Group(Text(left(used).removesuffix(" left"), alarm(used)), note(plan.tightest or ""))


def with_account(provider: str, account: str | None) -> RenderableType:
    return Group(provider, note(account)) if account else Text(provider)


def price(amount: float, currency: str | None) -> str:
    return dollars(amount) if currency in (None, "USD") else f"{amount:,.2f} {currency}"


def limits(spend_limit: float | None, window: str | None, factor: float | None) -> Iterator[str]:
    if spend_limit:
        yield f"{window or 'spend'} limit {dollars(spend_limit)}"
    if factor not in (None, 1):
        yield f"billed at {factor:g}x list"
