import json
from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import local_time, note, table
from ..words import count
from .audit import Audit, Entry


def view(result: Audit) -> Iterator[RenderableType]:
    if not result.entries:
        yield "No changes are recorded. Commands such as `tokenops config set` add them."
        return
    entries = table("WHEN", "ACTION", "WHAT")
    for entry in result.entries:
        what = f"{entry.target}: {_change(entry)}".removesuffix(": ")
        entries.add_row(local_time(entry.at), entry.action, f"{what} · by {entry.actor}")
    yield entries
    if result.older:
        yield note(f"{count(result.older, 'older change')}; --limit 0 lists all.")


def _change(entry: Entry) -> str:
    shown = {
        key: "unset" if v is None else v if isinstance(v, str) else json.dumps(v)
        for key, v in entry.detail.items()
    }
    if shown.keys() == {"before", "after"}:
        return f"{shown['before']} → {shown['after']}"
    return ", ".join(f"{key} {value}" for key, value in shown.items())
