from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, note
from .plan_set import PlanSet


def view(result: PlanSet) -> Iterator[RenderableType]:
    whose = result.provider + (f" account {result.account}" if result.account else "")
    if not result.changed:
        yield f"Nothing changed: {whose} has no plan."
    elif not result.plan:
        yield f"{whose} has no plan from now on. Earlier usage keeps the plan it had."
    elif not result.since:
        yield f"{whose} is on {result.plan}, which also applies to all earlier usage."
    else:
        yield f"{whose} is on {result.plan} since {local_time(result.since)}."
    if result.plan and result.plan_now != result.plan:
        yield note(f"A later switch is on record, so the plan now is {result.plan_now or 'none'}.")
