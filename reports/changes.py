"""The changes that programs ask for. None of them can loosen a limit."""

from dataclasses import dataclass

from ..settings import budget_edits
from ..settings.errors import Refused
from .action_options import BudgetChange, DetectedOutcome, PlanChange, StatedOutcome
from .answer import answer
from .budgets.notes import cautions, summary
from .plans import in_force
from .plans.options import PlanOptions
from .plans.plan_set import PlanSet, Terms, checked_binding, set_plan
from .registry import report_named
from .work import outcome


@dataclass(frozen=True, slots=True)
class BudgetSet:
    budget: str  # as it now is, in words
    changed: bool
    warnings: list[str]


def check_budget(options: BudgetChange, *, actor: str) -> None:
    budget(options, actor=actor, dry_run=True)


def budget(options: BudgetChange, *, actor: str, dry_run: bool = False) -> BudgetSet:
    try:
        now, changed = budget_edits.set_budget(
            options.name,
            options.given(),
            add_window=options.add_window,
            actor=actor,
            dry_run=dry_run,
        )
    except Refused as error:
        raise Refused(f"{error} The user can run `{options.command()}` in a terminal.") from None
    return BudgetSet(summary(now), changed, list(cautions(now)))


def check_plan(options: PlanChange, *, actor: str) -> None:
    checked_binding(options.provider, options.plan, _terms(options), actor)
    held: in_force.PlanList = answer(report_named("plan list"), PlanOptions(options.provider))
    for bound in held.plans:
        if bound.spend_limit_usd is not None and not _keeps_cap(options, bound):
            raise Refused(
                f"{bound.provider} is capped at ${bound.spend_limit_usd:g} {bound.limit_window}, "
                f"at a rate factor of {bound.rate_factor:g}. Give the same terms or tighter ones, "
                f"or the user can run `{options.command()}` in a terminal."
            )


def plan(options: PlanChange, *, actor: str) -> PlanSet:
    return set_plan(options.provider, options.plan, options.account, _terms(options), actor=actor)


def _terms(options: PlanChange) -> Terms:
    return Terms(
        options.since,
        options.price,
        options.currency,
        options.spend_limit_usd,
        options.limit_window,
        options.rate_factor,
    )


def _keeps_cap(change: PlanChange, bound: in_force.Bound) -> bool:
    """Another plan, or a lower rate factor, could bill the same work as less."""
    return (
        change.plan == bound.plan
        and change.spend_limit_usd is not None
        and change.spend_limit_usd <= (bound.spend_limit_usd or 0)
        and (change.limit_window or "monthly") == bound.limit_window
        and (change.rate_factor or 1) >= bound.rate_factor
    )


def stated_outcome(options: StatedOutcome, *, actor: str) -> outcome.Recorded:
    work = outcome.Work(
        options.execution_id, options.session_id, options.workflow_id, options.decision_id
    )
    return outcome.record(
        work, options.result, "self_report", options.caveat, options.attention_minutes
    )


def detected_outcome(options: DetectedOutcome, *, actor: str) -> outcome.Recorded:
    work = outcome.Work(options.execution_id, options.session_id, decision_id=options.decision_id)
    return outcome.detect(work)
