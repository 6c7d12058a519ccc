"""Other machines' lakes, in folders or object storage. They are only ever read."""

import io
import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import msgspec
import polars as pl
from fsspec.core import url_to_fs

from ...settings.clock import Window
from ...settings.errors import TokenOpsError, UsageError
from ...settings.extras import needs
from ..lake.layout import FORMAT_VERSION, Version
from ..lake.partitions import UNREADABLE, scan_files
from ..lake.sync.index import INDEX, PARTITION, Entry, digest
from ..lake.sync.stores import LIMITS, S3, cause_of

Store = Any  # an fsspec file system. It is sent to the workers, which use their own credentials


class LeftOut(NamedTuple):
    lake: str
    reason: str


class Unusable(Exception):
    """Why one lake cannot be counted."""


class Listing(Version):
    files: dict[str, Entry] | None = None  # only a published lake lists its own


class Part(NamedTuple):
    table: str
    name: str
    size: int
    sha256: str | None


class Member(NamedTuple):
    """One lake, and its files that a report needs."""

    root: str
    parts: list[Part]


def matching(pattern: str) -> tuple[Store, list[str]]:
    """Every folder that the pattern matches is meant as a lake."""
    if re.search("://[^/]*:[^/]*@", pattern):
        raise UsageError("--lakes holds a password. Give keys in the store's own variables.")
    limits = {"config_kwargs": LIMITS} if pattern.startswith(S3) else {}
    try:
        store, path = url_to_fs(pattern, use_listings_cache=False, **limits)
    except ImportError as error:
        fix = f"It {needs('s3')}" if limits else f"{error}."
        raise TokenOpsError(f"--lakes names a store that is not installed. {fix}") from None
    except ValueError as error:
        raise UsageError(f"--lakes is no folder or URL that can be read: {error}.") from None
    try:
        found = store.glob(path.rstrip("/"), detail=True)
    except Exception as error:  # each store has errors of its own
        raise TokenOpsError(f"Cannot list {path}: {cause_of(error)}.") from None
    roots = sorted(name for name, entry in found.items() if _is_folder(store, name, entry))
    if not roots:
        raise TokenOpsError(
            f"No folder matches {path}. Give a pattern for the folders that hold {INDEX}, "
            "such as 's3://bucket/lakes/*'."
        )
    return store, roots


def surveyed(store: Store, root: str, tables: Sequence[str], window: Window) -> Member | LeftOut:
    try:
        with _fetching():
            found = store.find(root, detail=True)
        sizes = {name.removeprefix(f"{root}/"): entry["size"] for name, entry in found.items()}
        if INDEX not in sizes:
            raise Unusable(f"it has no {INDEX}, so it is half-written or no lake")
        listed = _listed(store, root)
    except Unusable as error:
        return LeftOut(root, str(error))
    first, last = window.since.isoformat()[:7], window.until.isoformat()[:7]
    parts = [
        Part(match[1], name, sizes.get(name, 0), listed[name].sha256 if listed else None)
        for name in sorted(sizes if listed is None else listed)
        if (match := PARTITION.fullmatch(name)) and match[1] in tables and first <= match[2] <= last
    ]
    return Member(root, parts)


@contextmanager
def opened(store: Store, lake: Member, names: Sequence[str]) -> Generator[dict[str, pl.LazyFrame]]:
    """Each file is fetched once and whole, so a writer cannot replace it half way."""
    files = {part: _fetch(store, lake.root, part) for part in lake.parts if part.table in names}

    def scan(table: str, parts: Sequence[Part]) -> pl.LazyFrame:
        return scan_files(table, [io.BytesIO(files[p]) for p in parts if p.table == table])

    try:
        yield {table: scan(table, list(files)) for table in names}
    except UNREADABLE:
        for part in files:  # Polars cannot say which one failed
            try:
                scan(part.table, [part]).collect()
            except UNREADABLE:
                raise Unusable(f"{part.name} is damaged") from None
        raise


def _listed(store: Store, root: str) -> dict[str, Entry] | None:
    with _fetching():
        data = store.cat_file(f"{root}/{INDEX}")
    try:
        if (version := msgspec.json.decode(data, type=Version).format) > FORMAT_VERSION:
            raise Unusable(
                f"it has format version {version}, and this TokenOps reads up to {FORMAT_VERSION}"
            )
        return msgspec.json.decode(data, type=Listing).files
    except (msgspec.DecodeError, UnicodeError):
        raise Unusable(f"{INDEX} is damaged") from None


def _fetch(store: Store, root: str, part: Part) -> bytes:
    with _fetching(part.name):
        data = store.cat_file(f"{root}/{part.name}")
    if part.sha256 and (found := digest(data)) != part.sha256:
        # In a large fleet some machines will have synced again since the survey.
        entry = (_listed(store, root) or {}).get(part.name)
        if not entry or entry.sha256 != found:
            raise Unusable(f"{part.name} is not the file that {INDEX} lists, so it is half-written")
    return data


@contextmanager
def _fetching(name: str = "it") -> Generator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Unusable(f"{name} is missing") from None
    except Exception as error:  # each store has errors of its own
        raise Unusable(f"{name} cannot be read: {cause_of(error)}") from None


def _is_folder(store: Store, name: str, entry: dict[str, Any]) -> bool:
    return entry["type"] == "directory" or (entry.get("islink", False) and store.isdir(name))
