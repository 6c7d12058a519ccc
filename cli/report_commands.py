"""A report's command, derived from its entry in the registry."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal, get_args

import typer

from ..reports.registry import Report, report_named
from ..settings.errors import UsageError
from .output import print_csv, print_json

Color = Literal["auto", "always", "never"]
ColorOption = Annotated[
    Color | None,
    typer.Option("--color", help="When to use colour.", case_sensitive=False),
]
NoColorOption = Annotated[bool, typer.Option("--no-color", help="The same as --color never.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print the rows as CSV.")]
WatchOption = Annotated[bool, typer.Option("--watch", help="Keep it up to date until Ctrl-C.")]
EveryOption = Annotated[
    float,
    typer.Option("--every", metavar="SECONDS", min=1, help="The time between updates of --watch."),
]
DemoOption = Annotated[bool, typer.Option("--demo", help="Use a made-up month of work.")]
LakesOption = Annotated[
    str | None,
    typer.Option(metavar="URL_GLOB", help="Add up these lakes, such as 's3://bucket/lakes/*'."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="The Dask scheduler for --lakes. Default: a local one."),
]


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
        answer = partial(result_of, report, chosen, demo or ctx.obj["demo"], lakes, scheduler)

        def draw(result: Any) -> None:
            present(ctx, result, module, as_json, "never" if no_color else color)

        if watch:
            from .watch import keep_drawing

            keep_drawing(answer, draw, every, screen=not as_json)
        elif as_csv:
            print_csv(import_module(f"..reports.{module}", __package__), result := answer())
            _leave_with_code(result)
        else:
            draw(answer())

    ctx, *shared, _ = inspect.signature(command).parameters.values()
    offered = {"demo": bool(report.tables), "as_csv": report.csv}
    offered |= dict.fromkeys(("watch", "every"), report.live)
    offered |= dict.fromkeys(("lakes", "scheduler"), report.fleet)
    shared = [each for each in shared if offered.get(each.name, True)]
    parameters = [ctx, *_parameters(report.options), *shared]
    command.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportFunctionMemberAccess]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def present(
    ctx: typer.Context, result: Any, module: str, as_json: bool, color: Color | None = None
) -> None:
    """Print a result as JSON or through its view, and leave with its exit code if it has one."""
    if as_json:
        print_json(result)
    else:
        from ..reports.views.terminal import show

        view = import_module(f"..reports.views.{module}", __package__).view
        show(result, view, color or ctx.obj["color"] or "auto")
    _leave_with_code(result)


def _leave_with_code(result: Any) -> None:
    if code := getattr(result, "exit_code", 0):
        raise typer.Exit(code)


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
    from ..reports.fleet_options import fleet_of
    from .progress import progress_bar

    if fleet := fleet_of(lakes, scheduler, demo=demo):
        from ..reports.fleet import answer_over

        with progress_bar("Reading lakes") as on_progress:
            return answer_over(fleet, report, options, on_progress)
    with ExitStack() as stack:
        if demo:
            from ..pipelines.demo.home import demo_home

            stack.enter_context(demo_home(git=report.given(options).git, coached=report.stored))
        return answer(report, options, demo=demo, on_progress=stack.enter_context(progress_bar()))
