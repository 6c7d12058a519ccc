"""A report's command, derived from its entry in the registry."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Annotated, Any, get_args

import typer

from ..reports.registry import Report, report_named
from ..settings.errors import UsageError
from .options import (
    ColorOption,
    CsvOption,
    DemoOption,
    EveryOption,
    JsonOption,
    LakesOption,
    NoColorOption,
    SchedulerOption,
    WatchOption,
    declare,
)
from .output import present, print_csv


def root(
    ctx: typer.Context,
    config: Annotated[
        str | None, typer.Option("--config", metavar="FILE", help="Use this config file.")
    ] = None,
    color: ColorOption = None,
    no_color: NoColorOption = False,
    demo: DemoOption = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if config:  # child processes inherit it, and may run in another directory
        os.environ["TOKENOPS_CONFIG"] = os.path.abspath(os.path.expanduser(config))
    ctx.obj = {"color": "never" if no_color else color, "demo": demo}
    if version:
        _run(ctx, "version")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        _run(ctx, "glance")


def _run(ctx: typer.Context, name: str) -> None:
    command_for(report_named(name))(ctx)


def command_for(report: Report) -> Callable[..., None]:
    def command(
        ctx: typer.Context,
        lakes: LakesOption = None,
        scheduler: SchedulerOption = None,
        as_json: JsonOption = False,
        as_csv: CsvOption = False,
        watch: WatchOption = False,
        every: EveryOption = 30,
        color: ColorOption = None,
        no_color: NoColorOption = False,
        demo: DemoOption = False,
        **options: Any,
    ) -> None:
        if ctx.invoked_subcommand and ctx.parent:
            if any(
                source and source.name == "COMMANDLINE"
                for source in map(ctx.get_parameter_source, ctx.params)
            ):
                raise UsageError(f"Give options after `{ctx.invoked_subcommand}`, not before it.")
            return
        if as_json and as_csv:
            raise UsageError("Give --json or --csv, not both.")
        chosen = report.options(**options)
        module = report.given(chosen).module
        demo = demo or ctx.obj["demo"]
        answer = partial(result_of, report, chosen, demo, lakes, scheduler)

        def draw(result: Any) -> None:
            present(ctx, result, module, as_json, "never" if no_color else color, demo=demo)

        if watch:
            from .watch import keep_drawing

            keep_drawing(answer, draw, every, screen=not as_json)
        elif as_csv:
            print_csv(module, answer())
        else:
            draw(answer())

    ctx, *shared, _ = inspect.signature(command).parameters.values()
    offered = {"demo": bool(report.tables), "as_csv": report.csv}
    offered |= dict.fromkeys(("watch", "every"), report.live)
    offered |= dict.fromkeys(("lakes", "scheduler"), report.fleet)
    shared = [each for each in shared if offered.get(each.name, True)]
    declare(command, [ctx, *_parameters(report.options), *shared])
    return command


def _parameters(options: type[Any]) -> Iterator[inspect.Parameter]:
    """A field with no default is an argument."""
    for field in dataclasses.fields(options):
        kind, help_text = get_args(field.type)
        required = field.default is dataclasses.MISSING
        flag = f"--{field.name.rstrip('_').replace('_', '-')}"  # `from_` is --from
        if field.default is True:
            flag += f"/--no-{flag[2:]}"
        how = (
            typer.Argument(help=help_text)
            if required
            else typer.Option(flag, help=help_text, case_sensitive=False)
        )
        yield inspect.Parameter(
            field.name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=inspect.Parameter.empty if required else field.default,
            annotation=Annotated[kind, how],
        )


def result_of(
    report: Report, options: Any, demo: bool, lakes: str | None = None, scheduler: str | None = None
) -> Any:
    from ..reports.answer import answer
    from ..reports.spend.fleet_options import fleet_of
    from .progress import progress_bar

    if fleet := fleet_of(lakes, scheduler, demo=demo):
        from ..reports.spend.fleet import answer_over

        with progress_bar("Reading lakes") as on_progress:
            return answer_over(fleet, report, options, on_progress)
    home = home_for(demo, git=report.given(options).git, coached=report.stored)
    with home, progress_bar() as on_progress:
        return answer(report, options, demo=demo, on_progress=on_progress)


def home_for(demo: bool, **how: bool) -> AbstractContextManager[object]:
    if not demo:
        return nullcontext()
    from ..pipelines.demo.home import demo_home

    return demo_home(**how)
