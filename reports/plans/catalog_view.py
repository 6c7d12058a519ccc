from collections.abc import Iterator

from rich.console import Group, RenderableType

from ..views.parts import note, table, title
from ..words import dollars
from .catalog import Catalog


def view(result: Catalog) -> Iterator[RenderableType]:
    yield title("Plans", f"US list prices before tax, on {result.on}")
    yield ""
    plans = table("PROVIDER", "PLAN", ">A MONTH", "NAME AND ALLOWANCE")
    plans.columns[0].no_wrap = plans.columns[1].no_wrap = True
    for plan in result.plans:
        price = dollars(plan.monthly_usd) + "/seat" * plan.per_seat
        plans.add_row(
            plan.provider or "any", plan.id, price, Group(plan.display, note(plan.allowance))
        )
    yield plans
    yield ""
    yield note("Name yours with `tokenops plan set PROVIDER PLAN`.")
