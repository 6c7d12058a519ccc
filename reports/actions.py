"""Every change that a program may ask for, declared once. POST routes and MCP tools use these."""

from dataclasses import dataclass
from typing import Any

from .endpoints import Callee
from .payload import payload
from .registry import named


@dataclass(frozen=True, kw_only=True)
class Action(Callee):
    # `<module>.<class>`. If the action is a setting, its `command()` is the same change as
    # arguments of the command line, which is what the user is asked to confirm.
    options_class: str
    target: str  # `<module>.<function>`, called as `(options, *, actor)`
    check: str | None = None  # called in the same way, first. It raises what would be refused
    setting: bool = True  # False for a record of what happened, which nobody need confirm

    @property
    def options(self) -> type[Any]:
        return named(self.options_class)

    @property
    def function(self) -> Any:
        return named(self.target)


ACTIONS = {
    action.route: action
    for action in (
        Action(
            route="plans",
            summary="Record a provider's plan, or end it.",
            options_class="action_options.PlanChange",
            target="changes.plan",
            check="changes.check_plan",
        ),
        Action(
            route="budgets",
            summary="Add a budget, or tighten one.",
            options_class="action_options.BudgetChange",
            target="changes.budget",
            check="changes.check_budget",
        ),
        Action(
            route="boundaries/decisions",
            summary="Deny a step that a boundary asked about. Only the user can approve.",
            options_class="boundaries.options.BoundaryAnswer",
            target="boundaries.changes.deny",
            setting=False,
        ),
        Action(
            route="mode",
            summary="Set the mode: passive or active.",
            options_class="coach.change_options.ModeChange",
            target="coach.mode.set_mode",
            check="coach.mode.check_mode",
        ),
        Action(
            route="coach",
            summary="Set the coach, or pass on the user's answer to a tip.",
            options_class="coach.change_options.CoachChange",
            target="coach.changes.coach",
            check="coach.changes.check_coach",
        ),
        Action(
            route="routing/rules",
            summary="Add, change or remove a routing rule.",
            options_class="routing.options.RuleChange",
            target="routing.changes.rule",
            check="routing.changes.check_rule",
        ),
        Action(
            route="routing/decisions",
            summary="Give the user's answer to a routing proposal.",
            options_class="routing.options.ProposalAnswer",
            target="routing.changes.decide",
            check="routing.changes.checked_proposal",
        ),
        Action(
            route="preferred-models",
            summary="Set the dearest model that a provider's requests may be routed to.",
            options_class="routing.options.CeilingChange",
            target="routing.changes.ceiling",
            check="routing.changes.checked_ceiling",
        ),
        Action(
            route="vendor-usage/meter",
            summary="Connect claude.ai's usage meter with a session key that is already set.",
            options_class="vendors.options.UsageMeter",
            target="vendors.changes.usage_meter",
        ),
        Action(
            route="outcomes",
            summary="Record how a piece of work went, as a self-report.",
            options_class="action_options.StatedOutcome",
            target="changes.stated_outcome",
            setting=False,
        ),
        Action(
            route="outcomes/detect",
            summary="Record the result of a session's last test run.",
            options_class="action_options.DetectedOutcome",
            target="changes.detected_outcome",
            setting=False,
        ),
        Action(
            route="experiments",
            summary="Start a bounded, randomized trial of one model in place of another.",
            options_class="trials.options.TrialStart",
            target="trials.changes.start",
            check="trials.changes.checked_start",
        ),
        Action(
            route="experiments/stop",
            summary="End an experiment, and keep its evidence.",
            options_class="trials.options.TrialStop",
            target="trials.changes.stop",
            check="trials.changes.checked_stop",
        ),
        Action(
            route="workflows",
            summary="Start a workflow, and say what is left of each plan and which model fits.",
            options_class="action_options.PreparedWork",
            target="work.prepare.prepare",
            setting=False,
        ),
    )
}


def perform(route: str, values: dict[str, Any], *, actor: str, check_only: bool = False) -> bytes:
    action = ACTIONS[route]
    options = action.options(**values)
    if action.check:
        named(action.check)(options, actor=actor)
    return b"" if check_only else payload(action.function(options, actor=actor), quote=False)
