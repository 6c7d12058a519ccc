"""`refresh`, `lake check`, `lake forget` and `lake sync`."""

import os
from typing import Annotated

import typer

from ..settings.errors import UsageError
from .asking import go_ahead
from .options import JsonOption, YesOption
from .output import present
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
    from ..pipelines.lake import forgetting
    from ..pipelines.lake.refresh import refresh, writable_lake
    from ..pipelines.lake.sync.exchange import withdraw_forgotten
    from ..reports.lake.upkeep import Upkeep
    from ..reports.words import row_counts
    from ..settings.periods import start_of

    folder = os.path.abspath(os.path.expanduser(repo)) if repo else None
    wish = forgetting.Wish(start_of("--before", before) if before else None, folder)
    refresh()  # so that the count is of all that will go
    doomed = row_counts(forgetting.would_forget(writable_lake(), wish))
    if not doomed:
        typer.echo("The lake has no such rows. Nothing was changed.", err=True)
        return present(ctx, Upkeep(), "lake.upkeep", as_json)
    if not yes:
        typer.echo(f"This deletes {doomed} for good. Transcripts are not touched.", err=True)
        go_ahead("Delete them?", "Nothing was deleted.")
    removed = forgetting.forget(writable_lake(), wish, actor="cli")
    return present(
        ctx, Upkeep(removed=removed, warnings=withdraw_forgotten()), "lake.upkeep", as_json
    )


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
    from ..pipelines.lake.refresh import writable_lake
    from ..pipelines.lake.sync.exchange import state_for
    from ..pipelines.lake.sync.stores import target_of
    from ..reports.lake.sync import notice, stopped, synced

    if stop:
        return present(ctx, stopped(), "lake.sync", as_json)
    lake = writable_lake()
    target = None if place is None else target_of(place, lake)
    if not state_for(lake, target) and target:
        typer.echo(notice(target), err=True)
        if not yes:
            go_ahead("Sync?", "Nothing was sent.")
    return present(ctx, synced(target), "lake.sync", as_json)
