"""Write the pages that are generated from the code, or with --check fail if one is stale."""

import re
import sys
import textwrap
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from tokenops.cli.app import build
from tokenops.cli.commands import COMMANDS
from tokenops.pipelines.vendors.definition import Source, sources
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


PROVIDERS = """\
Every source of usage figures. `make docs` generates this page from the definitions, and
[adding-a-source.md](adding-a-source.md) says how to write one.

**No polled source has been run against a real account.** Each is tested against made-up replies,
served from this machine, in the shape that the evidence below describes. Many of these interfaces
are unpublished and may change. If one fails, `tokenops vendor-usage probe SOURCE` prints the shape
of its reply, with the values masked, for a bug report.

| Checked against | Means |
|---|---|
| docs | The vendor's own documentation |
| client, citing the vendor | An open-source client that names the vendor's docs or code, unread |
| client | Other open-source clients alone |
| captures | What the agent itself wrote, when it was run against a stand-in for its API |

The facts about requests and replies are owed to the authors of the clients named: TokenOps for Go,
CodexBar and OpenUsage. None of their code is used."""
EVIDENCE = {"vendor docs": "docs", "client citing the vendor": "client, citing the vendor"}


def providers() -> str:
    everything = sources()
    polled = [
        (f"`{s.tag}`", s.label, s.reads, _credential(s), _hosts(s), _evidence(s))
        for s in everything
        if s.requests
    ]
    local = [(f"`{s.tag}`", s.reads, s.served_by, _evidence(s)) for s in everything if s.served_by]
    gaps = [(f"`{s.tag}`", "in part" if s.requests else "no", s.missing) for s in everything]
    page = [
        *("# Providers", PROVIDERS, "## Polled"),
        _table(("Source", "Vendor", "Reads", "Credential", "Asks", "Checked against"), polled),
        "## Read from agents' own files and hooks",
        _table(("Source", "Reads", "Through", "Checked against"), local),
        "## Gaps",
        _table(("Source", "Read", "What is missing"), [row for row in gaps if row[2]]),
        "Azure OpenAI, Cerebras, Together AI, Zhipu AI, Portkey and Cloudflare AI Gateway have no "
        "source.",
    ]
    return "\n\n".join(page) + "\n"


def _credential(source: Source) -> str:
    ways: list[str] = []
    for way, name in (
        (source.key, "admin key" if source.key and source.key.admin else "key"),
        (source.session, "browser session"),
    ):
        if way:
            ways.append(name + f" ({', '.join(f'`{v}`' for v in way.env)})" * bool(way.env))
    if source.app_login:
        ways.append(f"the sign-in of {source.app_login.app}")
    said = ", or ".join(ways) or ("the program's own" if source.program else "found locally")
    return f"{said}; [opt-in](vendors.md#keys-that-wait-for-you)" if source.opt_in else said


def _hosts(source: Source) -> str:
    if source.program:
        return f"`{source.program}`"
    if source.gateway:
        return ", or ".join([*source.gateway.hosts, "your own address"])
    urls = [str(request.url) for request in source.requests]
    text = " ".join(
        re.sub(r"\$\{region\.(\w+)\}", lambda slot, of=region: of.get(slot[1], ""), url)
        for region in source.regions or [{}]
        for url in urls
    )
    hosts = re.findall(r"https?://([\w.-]+\w)(?=[/?:' ]|$)", text)
    hosts += [f"hosts under {request.under}" for request in source.requests if request.under]
    return ", ".join(dict.fromkeys(hosts)) or "this machine"


def _evidence(source: Source) -> str:
    return f"{EVIDENCE.get(source.evidence, source.evidence)} ({source.credit})"


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


PAGES = {"providers.md": providers, "commands.md": commands, "metrics.md": metrics}

if __name__ == "__main__":
    for name, write in PAGES.items():
        if "--check" not in sys.argv:
            (DOCS / name).write_text(write(), "utf-8")
        elif (DOCS / name).read_text("utf-8") != write():
            sys.exit(f"docs/{name} is out of date: run `make docs`.")
