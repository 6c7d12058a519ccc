"""Carry out a row of the admin table."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from rich.console import RenderableType

from ...reports.boundaries.changes import require_a_person
from ...reports.views.parts import local_time, table
from ...reports.words import printable
from ...settings.errors import TokenOpsError, UsageError
from ...settings.sections.boundaries import Boundary
from ...settings.yaml.files import read_yaml
from .admin_table import ADMIN
from .membership import as_admin
from .server import Server

Row = dict[str, Any]
Reply = object
MEMBER_FIELDS = ("member", "grantee_id")


class RuleFile(msgspec.Struct):
    boundaries: list[Boundary]


def perform(name: str, given: Row, url: str | None) -> Reply:
    request = ADMIN[name]
    if request.by_a_person:
        require_a_person(f"team admin {name}")
    fields = {key: value for key, value in given.items() if value is not None} | request.fixed
    if request.inputs and not fields:
        raise UsageError(f"Give {' or '.join(each.typed for each in request.inputs)}.")
    server = as_admin(url)
    fields |= {key: _member_id(server, fields[key]) for key in MEMBER_FIELDS if key in fields}
    if "rules" in fields:
        fields["rules"] = read_yaml(Path(fields["rules"]), RuleFile).boundaries
    path = {key: _segment(fields.pop(key)) for key in given if f"{{{key}}}" in request.route}
    return server.ask(request.route.format(**path), fields or None)


def rows_of(reply: Reply) -> list[Row]:
    """Boundaries come with their signature, and every other listing bare."""
    with suppress(msgspec.ValidationError):
        return msgspec.convert(reply.get("rules") if isinstance(reply, dict) else reply, list[Row])
    raise TokenOpsError("The server did not answer with a list. Check its version.")


def view(name: str, reply: Reply) -> Iterator[RenderableType]:
    if columns := ADMIN[name].columns.split():
        rows, listing = rows_of(reply), table(*map(_label, columns))
        listing.columns[0].no_wrap = True  # an id is there to be copied
        for row in rows:
            listing.add_row(*(cell(key, row.get(key)) for key in columns))
        yield listing if rows else "There are none."
    elif isinstance(reply, dict):
        known = {key: value for key, value in reply.items() if value is not None}
        yield from (f"{_label(key)}: {cell(key, value)}" for key, value in known.items())


def _label(key: str) -> str:
    return key.removesuffix("_at").replace("_", " ").capitalize()


def sentence(name: str, given: Row, reply: Reply) -> str:
    facts = given | (reply if isinstance(reply, dict) else {})
    words = {key: cell(key, value) for key, value in facts.items()}
    return ADMIN[name].says.format_map(defaultdict(lambda: "?", words))


def cell(key: str, value: Any) -> str:
    match value:
        case _ if value in (None, "", [], {}):
            return "-"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(cell("", each) for each in value)
        case dict():
            return ", ".join(f"{printable(name)} {cell('', each)}" for name, each in value.items())
        case str() if key == "at" or key.endswith("_at"):
            with suppress(ValueError, OverflowError):
                return local_time(datetime.fromisoformat(value))
        case _:
            pass
    return printable(str(value))


def _member_id(server: Server, named: str) -> str:
    members = server.ask("GET members", kind=list[Row])
    for key in ("id", "name"):
        if len(found := [each for each in members if each.get(key) == named]) == 1:
            return str(found[0].get("id"))
        if found:
            raise UsageError(f"{len(found)} members are named {named!r}. Give an id.")
    raise UsageError(f"No member is {named!r}. `tokenops team admin members` lists them.")


def _segment(text: str) -> str:
    if not text.strip("."):  # it would name another route
        raise UsageError(f"{text!r} is not an id.")
    return quote(text, safe="")
