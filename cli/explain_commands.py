"""`explain`, whose term may be left out or typed as several words."""

from contextlib import ExitStack
from typing import Annotated

import typer

from ..reports.explain import build
from ..reports.explain_options import ExplainOptions
from .report_commands import ColorOption, JsonOption, NoColorOption, present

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
    with ExitStack() as stack:
        if options.decision_id() and ctx.obj["demo"]:
            from ..pipelines.demo.home import demo_home

            stack.enter_context(demo_home(git=False))
        present(ctx, build(options), "explain", as_json, "never" if no_color else color)
