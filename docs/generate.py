"""Write the pages that are generated from the code, or with --check fail if one is stale."""

import sys
from pathlib import Path

from tokenops.cli.app import COMMANDS, build

DOCS = Path(__file__).parent


def commands() -> str:
    page = ["# Commands", "Generated from the command line by `make docs`."]
    for path in COMMANDS:
        name, command = f"tokenops {path}".strip(), build(path)
        context = command.context_class(
            command, info_name=name, terminal_width=88, **command.context_settings
        )
        page += [f"## {name}", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(page) + "\n"


PAGES = {"commands.md": commands}

if __name__ == "__main__":
    for name, write in PAGES.items():
        if "--check" not in sys.argv:
            (DOCS / name).write_text(write(), "utf-8")
        elif (DOCS / name).read_text("utf-8") != write():
            sys.exit(f"docs/{name} is out of date: run `make docs`.")
