"""Write the pages that are generated from the code, or with --check fail if one is stale."""

import sys
import textwrap
from itertools import groupby
from pathlib import Path

from tokenops.cli.app import COMMANDS, build
from tokenops.settings.glossary import all_terms
from tokenops.settings.terms.base import Term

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


EXPLAIN = """\
Every figure that a report prints. `make docs` generates this page from `settings/terms/`, whose
texts take their thresholds from the constants that the reports use. The terminal has the same:

```sh
tokenops explain                  # every term, by area
tokenops explain first-try rate   # by any of its names; case, punctuation and plurals are ignored
tokenops explain pace --json      # name, aliases, area, short, what, how, read, grades, where
tokenops explain decision:ID      # a row of `decisions` as JSON; the start of its id will do
```

A word with several meanings gives one and names the others (`see_also` in JSON). An unknown one
exits 2 with suggestions. With no term, JSON is `{"terms": [...]}`."""


def metrics() -> str:
    areas = {area: list(terms) for area, terms in groupby(all_terms(), lambda term: term.area)}
    index = [
        f"| {area} | {', '.join(f'[{term.name}](#{term.name})' for term in terms)} |"
        for area, terms in areas.items()
    ]
    page = ["# Metrics", EXPLAIN, "\n".join(["| Area | Terms |", "|---|---|", *index])]
    for area, terms in areas.items():
        page += [f"## {area}", *map(_entry, terms)]
    return "\n\n".join(page) + "\n"


def _entry(term: Term) -> str:
    parts = {
        "What": term.what,
        "How": term.how,
        "Read it": term.read,
        "Grades": term.grades,
        "Shown by": ", ".join(f"`{command}`" for command in term.where),
        "Also called": ", ".join(f"`{alias}`" for alias in term.aliases),
    }
    wrap = textwrap.TextWrapper(100, subsequent_indent="  ", break_on_hyphens=False).fill
    lines = (wrap(f"- **{label}:** {text}") for label, text in parts.items() if text)
    return "\n".join([f"### {term.name}", "", term.short, "", *lines])


PAGES = {"commands.md": commands, "metrics.md": metrics}

if __name__ == "__main__":
    for name, write in PAGES.items():
        if "--check" not in sys.argv:
            (DOCS / name).write_text(write(), "utf-8")
        elif (DOCS / name).read_text("utf-8") != write():
            sys.exit(f"docs/{name} is out of date: run `make docs`.")
