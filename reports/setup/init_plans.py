"""The plans that `init` binds, and what it asks about them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...settings import clock
from ...settings.config import load_config
from ...settings.plan_history import Binding, Span, holders, in_force
from ...settings.plans import BY_USE, versions
from ...wiring.clients import CLIENTS, claude_state_file
from ...wiring.reported_plans import claude_plans
from ..answer import opened
from ..plans.options import PlanOptions
from ..plans.plan_set import Terms, set_plan
from .questions import SKIP, Ask, amount, choice
from .wiring_steps import ACTOR

if TYPE_CHECKING:
    from ...pipelines.extract import OnProgress


def follow(on_progress: "OnProgress | None") -> tuple[list[Binding], list[Binding]]:
    """The plan history before and after what the clients now report."""
    with opened(("readings",), PlanOptions().window(), on_progress=on_progress) as context:
        from ...pipelines import plan_changes, plans

        before = plans.stored_bindings()
        plan_changes.follow(context.run)
        return before, plans.stored_bindings()


def settle(before: list[Binding], history: list[Binding], ask: Ask) -> Iterator[str]:
    """Ask what no client could say. Yields what to tell the user."""
    now = clock.now()
    spans = {holder: in_force(history, *holder, now) for holder in holders(history)}
    held = {span.binding: span for span in spans.values() if span}
    for line, span in held.items():
        several = sum(each.provider == line.provider for each in held) > 1
        account = line.account if several else None
        if new := bool(line.reported) and line not in before:
            yield _announced(span, in_force(before, line.provider, line.account, now), account)
        yield from _terms(line, account, ask, new)
    fits, words = claude_plans(claude_state_file())
    if len(fits) > 1 and all(line.provider != "anthropic" for line in held):
        plan = choice(ask, f"Claude Code reports “{words}”. Which plan?", [*fits, SKIP], SKIP)
        if plan == SKIP:
            yield (
                f"Claude Code's “{words}” fits {' and '.join(fits)}. "
                "Name yours: tokenops plan set anthropic PLAN"
            )
        else:
            set_plan("anthropic", plan, None, Terms(price=_price(plan, ask)), actor=ACTOR)
            yield f"Your anthropic plan is {_display(plan)}."


def _announced(span: Span, earlier: Span | None, account: str | None) -> str:
    line, only = span.binding, f" --account {account}" if account else ""
    source = f"{CLIENTS[line.actor or ''].label} reports “{line.reported}”"
    if not earlier or earlier.binding.plan == line.plan:
        return f"Your {line.provider} plan is {_display(line.plan)}: {source}."
    return (
        f"Your {line.provider} plan is now {_display(line.plan)}: {source}. To undo that: "
        f"tokenops plan set {line.provider} {earlier.binding.plan} "
        f"--since {span.since:%Y-%m-%dT%H:%M:%SZ}{only}"
    )


def _terms(line: Binding, account: str | None, ask: Ask, new: bool) -> Iterator[str]:
    from ...pipelines.plans import limits_of

    terms = Terms()
    if line.plan != BY_USE[0]:
        terms = Terms(price=_price(line.plan, ask) if new else None)
    elif not (line.spend_limit_usd or limits_of(line.provider).spend_limit_usd):
        question = f"What is the monthly spend limit of {_display(line.plan)}, in dollars?"
        if (terms := Terms(spend_limit=amount(ask, question))) == Terms():
            yield (
                "To see what is left of its limit: "
                f"tokenops plan set {line.provider} {line.plan} --spend-limit DOLLARS"
            )
    if terms != Terms():
        set_plan(line.provider, line.plan, account, terms, actor=ACTOR)


def _price(plan: str, ask: Ask) -> float | None:
    currency = load_config().money.currency
    return amount(ask, f"What do you pay a month for {_display(plan)}, in {currency}?")


def _display(plan: str) -> str:
    today = clock.now().date()
    editions = versions()[plan]
    return next((each for each in editions if today < each.until), editions[-1]).display
