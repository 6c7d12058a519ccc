"""The command tree. A command is built, and its module loaded, only when it is called."""

import sys
from typing import Any

import typer
from typer.core import TyperGroup

from ..reports.words import printable
from ..settings.errors import TokenOpsError, UsageError, described
from .commands import COMMANDS
from .completion import starting_with
from .options import refuse_demo
from .output import say
from .purposes import sections
from .spellings import add_spellings


def children(path: str) -> dict[str, str]:
    return {
        name.rpartition(" ")[2]: name
        for name in sorted(COMMANDS)
        if name and name.rpartition(" ")[0] == path
    }


def build(path: str = "") -> Any:
    summary, load = COMMANDS[path].summary, COMMANDS[path].load
    below = children(path)
    shown = {name: COMMANDS[full] for name, full in below.items() if not COMMANDS[full].hidden}
    listed = {name: command.summary for name, command in shown.items()}

    class Group(TyperGroup):
        def list_commands(self, ctx: Any) -> list[str]:
            return list(listed)

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            self.commands = dict.fromkeys(listed, self)  # the names that a typo is matched with
            if cmd_name not in below:
                if path == "fmt" and not ctx.resilient_parsing:
                    raise UsageError(
                        f"To run {cmd_name!r}, put -- before it: `tokenops fmt -- COMMAND`. "
                        f"The commands of `fmt` itself are {', '.join(listed)}."
                    )
                return None
            command = build(below[cmd_name])
            has_demo = any(each.name == "demo" for each in command.params)
            if COMMANDS[below[cmd_name]].changes and not has_demo:
                refuse_demo(ctx)
            return command

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            groups = {"Commands": list(listed)} if path else sections(list(listed))
            for title, names in groups.items():
                with formatter.section(title):
                    formatter.write_dl([(name, listed[name]) for name in names])

        def shell_complete(self, ctx: Any, incomplete: str) -> list[Any]:
            options = super(TyperGroup, self).shell_complete(ctx, incomplete)
            return [*starting_with(incomplete, listed), *options]

    name = path.rpartition(" ")[2] or "tokenops"
    app = typer.Typer(
        name=name,
        cls=Group,
        add_completion=not path,
        rich_markup_mode=None,  # Rich's help pages take longer to load than everything else
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    if load and not below:
        app.command(name, help=summary)(load())
    else:
        own = load() if load else lambda: None
        app.callback(help=summary, invoke_without_command=bool(load), no_args_is_help=not load)(own)
    command = typer.main.get_command(app)
    add_spellings(command.params)
    return command


def run() -> None:
    try:
        build()(prog_name="tokenops")
    except OSError as error:
        sys.exit(printable(f"Error: {described(error)}"))
    except TokenOpsError as error:
        say(*f"Error: {error}".split("\n"), err=True)
        sys.exit(error.exit_code)
