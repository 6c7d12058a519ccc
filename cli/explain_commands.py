"""`explain`, whose term may be left out or typed as several words."""

from typing import Annotated

import typer

from ..reports.glossary.explain import build
from ..reports.glossary.options import ExplainOptions
from .options import ColorOption, JsonOption, NoColorOption
from .output import present
from .report_commands import home_for

Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TERM]", help="Such as wall-clock, or decision:ID. Default: list all."),
]


def explain(
    ctx: typer.Context,
    words: Words = None,
    as_json: JsonOption = False,
    color: ColorOption = None,
    no_color: NoColorOption = False,
) -> None:
    options = ExplainOptions(" ".join(words or ()))
    as_json = as_json or bool(options.decision_id())
    with home_for(bool(options.decision_id()) and ctx.obj["demo"], git=False):
        present(ctx, build(options), "glossary.explain", as_json, "never" if no_color else color)
