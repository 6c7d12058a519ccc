"""`checkup` as the registry declares it, and `--html`, which is for the command line alone."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from ..reports.registry import report_named
from ..settings.errors import UsageError
from .options import declare
from .report_commands import command_for, result_of

REPORT = report_named("checkup")
HtmlOption = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Write it as one page to share, with no paths."),
]
_declared = command_for(REPORT)


def checkup(ctx: typer.Context, html: Path | None, **options: Any) -> None:
    if html is None:
        return _declared(ctx, **options)
    if options["as_json"]:
        raise UsageError("Give --json or --html, not both.")
    result = result_of(REPORT, REPORT.options(options["days"]), options["demo"] or ctx.obj["demo"])
    from ..sinks.html.render import checkup_file  # loads Polars, which must wait for the readers

    html.expanduser().write_text(checkup_file(result), "utf-8")
    return print(f"Wrote {html}.")


_html = inspect.Parameter(
    "html", inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=HtmlOption
)
declare(checkup, [*inspect.signature(_declared).parameters.values(), _html])
