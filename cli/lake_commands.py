"""`refresh`, `lake check`, `lake forget` and `lake sync`."""

from typing import Annotated

import typer

from ..settings.errors import UsageError
from .asking import go_ahead
from .options import JsonOption, YesOption
from .output import present, say
from .progress import progress_bar


def refresh(
    ctx: typer.Context,
    as_json: JsonOption = False,
    vendors: Annotated[
        bool, typer.Option("--vendors", help="Instead, ask the vendors that are due.")
    ] = False,
    background: Annotated[bool, typer.Option("--background", hidden=True)] = False,
    prices: Annotated[bool, typer.Option("--prices", hidden=True)] = False,
) -> None:
    if vendors:
        from ..reports.vendors import changes

        return present(ctx, changes.refresh(), "vendors.changes", as_json)
    from ..pipelines.lake.refresh import refresh_in_background
    from ..pipelines.prices.upkeep import fetch_if_due
    from ..reports.lake.upkeep import refreshed

    if background:
        refresh_in_background()
        return fetch_if_due() if prices else None
    with progress_bar() as on_progress:
        result = refreshed(on_progress)
    return present(ctx, result, "lake.upkeep", as_json)


def check(ctx: typer.Context, as_json: JsonOption = False) -> None:
    from ..reports.lake.upkeep import checked

    with progress_bar() as on_progress:
        result = checked(on_progress, actor="cli")
    present(ctx, result, "lake.upkeep", as_json)


def forget(
    ctx: typer.Context,
    before: Annotated[
        str | None, typer.Option("--before", help="Rows before this date, or older than 90d.")
    ] = None,
    repo: Annotated[
        str | None, typer.Option("--repo", help="Rows of the repository or folder at this path.")
    ] = None,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    if bool(before) == bool(repo):
        raise UsageError("Give either --before DATE or --repo PATH.")
    from ..reports.lake import forget

    def confirm(notice: str) -> None:
        if not yes:
            say(notice, err=True)
            go_ahead("Delete them?", "Nothing was deleted.")

    result = forget.forget(before, repo, confirm, actor="cli")
    if not result.removed:
        say("The lake has no such rows. Nothing was changed.", err=True)
    present(ctx, result, "lake.upkeep", as_json)


def sync(
    ctx: typer.Context,
    place: Annotated[
        str | None,
        typer.Argument(
            metavar="[DIR_OR_URL]", help="A shared folder or s3://BUCKET/PREFIX; else the last."
        ),
    ] = None,
    stop: Annotated[
        bool, typer.Option("--stop", help="Withdraw this machine's rows, and drop the others'.")
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    if stop and place is not None:
        raise UsageError("--stop takes no folder or URL.")
    from ..reports.lake.sync import stopped, synced

    def confirm(notice: str) -> None:
        typer.echo(notice, err=True)
        if not yes:
            go_ahead("Sync?", "Nothing was sent.")

    present(ctx, stopped() if stop else synced(place, confirm), "lake.sync", as_json)
