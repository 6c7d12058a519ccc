"""`story` as the registry declares it, except that its reader decides whether it is JSON."""

from functools import wraps
from typing import Any

import typer

from ..reports.registry import report_named
from ..reports.work.story_options import StoryOptions
from ..settings.errors import UsageError
from .report_commands import command_for

_declared = command_for(report_named("story"))


@wraps(_declared)
def story(ctx: typer.Context, *, as_json: bool, **options: Any) -> None:
    reader = StoryOptions(for_=options["for_"]).reader()
    if as_json and reader in ("report", "handoff"):
        raise UsageError(
            f"--json holds everything, friction and full paths too. Give it or --for {reader}."
        )
    _declared(ctx, as_json=as_json or reader == "agent", **options)
