"""`fmt` and the commands below it. `main` runs `fmt -- COMMAND` itself, before Typer loads."""

import sys
from typing import Annotated, Literal

import typer

from ..settings.errors import UsageError
from .options import JsonOption
from .output import present

Level = Literal["conservative", "balanced", "aggressive"]
RAW = "--raw-on-error/--no-raw-on-error"


def fmt(
    ctx: typer.Context,
    level: Annotated[Level | None, typer.Option("--level", help="For this run.")] = None,
    raw: Annotated[bool, typer.Option(RAW, help="Leave a failure's output whole.")] = True,
    emit: Annotated[bool, typer.Option("--emit", help="Record the saving in the lake.")] = False,
    no_recover: Annotated[bool, typer.Option("--no-recover", help="Keep no copy.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Add nothing to stderr.")] = False,
) -> None:
    if ctx.invoked_subcommand is None:
        raise UsageError("Give a command after --, as in `tokenops fmt -- git status`.")
    if level or emit or no_recover or quiet or not raw:
        raise UsageError(f"These options are for `fmt -- COMMAND`, not `{ctx.invoked_subcommand}`.")


def recover(
    run_id: Annotated[str, typer.Argument(metavar="ID", help="From the output's last line.")],
) -> None:
    import shutil

    from ..pipelines.command_output import recovered

    with recovered(run_id) as output:
        shutil.copyfileobj(output, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def hook(
    shell: Annotated[
        Literal["bash", "zsh"] | None, typer.Option("--shell", help="One text suits both.")
    ] = None,
) -> None:
    from ..guards.fmt.filtering import command_names
    from ..settings.config import load_config
    from ..wiring.shell_wrappers import wrappers

    own = load_config().optimizer.command_fmt.formatters
    names = [*command_names(), *(name for each in own for name in (each.command, *each.aliases))]
    typer.echo(wrappers(names), nl=False)


def learn(
    ctx: typer.Context,
    apply: Annotated[bool, typer.Option("--apply", help="Write the levels to the config.")] = False,
    recover_dir: Annotated[
        str | None, typer.Option("--recover-dir", help="Read this recovery store.")
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", min=0, help="The most commands; 0 for all.")
    ] = 20,
    as_json: JsonOption = False,
) -> None:
    from ..reports.fmt import learn as fmt_learn
    from ..reports.fmt.options import LearnOptions

    options = LearnOptions(recover_dir, limit)
    result = fmt_learn.applied(options) if apply else fmt_learn.build(options)
    present(ctx, result, "fmt.learn", as_json)


def bench(
    ctx: typer.Context,
    corpus: Annotated[
        str, typer.Option("--corpus", metavar="DIR", help="Of <command>.<label>.txt files.")
    ],
    as_json: JsonOption = False,
) -> None:
    from ..reports.fmt.bench import measured

    present(ctx, measured(corpus), "fmt.bench", as_json)
