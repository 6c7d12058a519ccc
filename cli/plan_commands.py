"""`plan set` and `plan unset`."""

from typing import Annotated, Literal

import typer

from .options import JsonOption, NoRestartOption
from .output import present
from .progress import progress_bar

ProviderArgument = Annotated[str, typer.Argument(help="Who bills it, such as anthropic.")]
AccountOption = Annotated[
    str | None,
    typer.Option(help="Only this account: its id in `spend --by account`, or its start."),
]


def set_plan(
    ctx: typer.Context,
    provider: ProviderArgument,
    plan: Annotated[str, typer.Argument(help="An id from `plan catalog`.")],
    since: Annotated[
        str | None, typer.Option(help="When it began. Default: now; for a first plan, all.")
    ] = None,
    price: Annotated[float | None, typer.Option(help="What you pay a month, with tax.")] = None,
    currency: Annotated[
        str | None, typer.Option(help="Of --price. Default: money.currency.")
    ] = None,
    spend_limit: Annotated[
        float | None, typer.Option(help="The account's cap, in dollars.")
    ] = None,
    limit_window: Annotated[
        Literal["monthly", "weekly", "daily"] | None,
        typer.Option(help="How often the cap resets. Default: monthly.", case_sensitive=False),
    ] = None,
    rate_factor: Annotated[
        float | None, typer.Option(help="Billed money over list price: 0.8 is 20% off.")
    ] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.plans import plan_set

    terms = plan_set.Terms(since, price, currency, spend_limit, limit_window, rate_factor)
    with progress_bar() as bar:
        result = plan_set.set_plan(provider, plan, account, terms, actor="cli", on_progress=bar)
    present(ctx, result, "plans.plan_set", as_json)


def unset_plan(
    ctx: typer.Context,
    provider: ProviderArgument,
    account: AccountOption = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.plans.plan_set import Terms, set_plan

    with progress_bar() as bar:
        result = set_plan(provider, None, account, Terms(), actor="cli", on_progress=bar)
    present(ctx, result, "plans.plan_set", as_json)
