from collections.abc import Iterator

from rich.console import RenderableType
from rich.filesize import decimal

from ..views.parts import local_time, table, title
from ..words import count
from .status import LakeStatus
from .sync_view import machines


def view(result: LakeStatus) -> Iterator[RenderableType]:
    yield title("Lake", result.path)
    if not result.enabled:
        yield "Storage is off, so reports read the transcripts each time."
    if result.format is None:
        yield "Nothing is stored yet. Run `tokenops refresh`, or any report but `checkup`."
        return
    yield f"format {result.format}, machine {result.machine}\n"
    tables = table("TABLE", ">ROWS", ">SIZE", "FIRST", "LAST")
    for each in result.tables:
        times = local_time(each.first_at), local_time(each.last_at)
        tables.add_row(each.name, f"{each.rows:,}", decimal(each.bytes), *times)
    yield tables
    yield f"\nLast full refresh: {local_time(result.refreshed_at, 'none yet')}"
    if result.forgotten_before:
        yield f"Forgotten: all before {local_time(result.forgotten_before)}"
    for folder in result.forgotten_folders:
        yield f"Forgotten: past work in {folder}"
    if result.files_behind:
        behind = f"{result.files_behind:,} of {count(result.files, 'file')}"
        yield f"Not read to the end: {behind}. Run `tokenops refresh`."
    else:
        yield f"Up to date with {count(result.files, 'file')}."
    if sync := result.sync:
        yield f"\nLast sync: {local_time(sync.synced_at, 'none yet')}, with {sync.target}\n"
        yield machines(sync.machines)
        yield from sync.ignored
