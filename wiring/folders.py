"""Folders that were made only to hold our wiring, and that go when it does."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..settings import notes, places


def missing_above(files: Iterable[Path]) -> set[Path]:
    return {folder for file in files for folder in file.parents if not folder.exists()}


def remember(folders: Iterable[Path]) -> None:
    if made := {str(folder) for folder in folders if folder.exists()}:
        notes.write(_note(), {"folders": sorted(made.union(_remembered()))}, keep=64)


def remove_empty() -> None:
    """The deepest first. One that has come to hold something is no longer ours."""
    for folder in sorted(_remembered(), reverse=True):
        with suppress(OSError):
            Path(folder).rmdir()
    Path(_note()).unlink(missing_ok=True)


def _remembered() -> list[str]:
    return notes.read(_note()).get("folders", [])


def _note() -> str:
    return places.data("wiring", "folders", "made.json")
