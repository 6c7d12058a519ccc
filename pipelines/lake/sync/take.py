"""Keep a copy of each other machine's published lake, less what is not wanted here."""

import io
import shutil
from contextlib import suppress

import msgspec
import polars as pl

from ....settings.config import load_config
from ....settings.files import write_file
from ...frames import id_column
from ..forgetting import unwanted
from ..layout import FORMAT_VERSION, Lake, Version
from ..others import as_parquet
from ..partitions import UNREADABLE, scan_files
from .index import INDEX, MACHINE, PARTITION, SYNCED, Entry, Index, digest
from .publish import shareable
from .state import Peer, State
from .stores import Store

CONFLICT = "looks like a conflict copy, and was ignored"
UNFINISHED = "is half-copied or damaged. It will be taken in once it is whole"


class Taking:
    """One pass over the other machines. What cannot be taken stays as it was last taken."""

    def __init__(self, lake: Lake, store: Store, state: State) -> None:
        self.lake, self.store, self.state = lake, store, state
        self.taken = self.dropped = 0
        self.reshaped = False  # a machine came or went, or withdrew rows
        self.warnings: list[str] = []

    def run(self, folders: list[str], own: str) -> None:
        self._heed_rules()
        others = [name for name in folders if MACHINE.fullmatch(name) and name != own]
        # Sync clients and some S3 servers leave the empty folders of a machine that has left.
        machines = {machine: files for machine in others if (files := self._files(machine))}
        for name in folders:
            if MACHINE.match(name) and not MACHINE.fullmatch(name):
                self._warn(name, CONFLICT)
        for machine in {*self.state.peers, *self.lake.others()}.difference(machines):
            with self.lake.lock(), suppress(FileNotFoundError):
                shutil.rmtree(self.lake.other(machine).root)
            self.state.peers.pop(machine, None)
            self.reshaped = True
        for machine, files in machines.items():
            for name in files:
                if name != INDEX and not PARTITION.fullmatch(name):
                    self._warn(f"{machine}/{name}", CONFLICT)
            if index := self._index(machine):
                self._mirror(machine, index)

    def _files(self, machine: str) -> list[str]:
        """Without drafts, or what file managers leave."""
        return sorted(name for name in self.store.files(machine) if "/." not in f"/{name}")

    def _heed_rules(self) -> None:
        """A longer retention lets rows back in, so every file is taken again."""
        manifest = self.lake.manifest()
        forgotten = manifest and (manifest.forgotten_before, manifest.forgotten_repositories)
        rules = digest(repr((load_config().retention, forgotten)).encode())
        if rules != self.state.kept_under:
            self.state.kept_under = rules
            for peer in self.state.peers.values():
                peer.taken.clear()

    def _index(self, machine: str) -> Index | None:
        where = f"{machine}/{INDEX}"
        try:
            data = self.store.get(machine, INDEX)
            if (version := msgspec.json.decode(data, type=Version).format) <= FORMAT_VERSION:
                return msgspec.json.decode(data, type=Index)
            self._warn(where, f"has format {version}. Upgrade TokenOps here to take its rows in")
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            self._failed(where, error)
        return None

    def _mirror(self, machine: str, index: Index) -> None:
        self.reshaped |= machine not in self.state.peers
        peer = self.state.peers.setdefault(machine, Peer(index.published_at))
        peer.published_at, copy = index.published_at, self.lake.other(machine)
        for name, entry in index.files.items():
            partition, last = PARTITION.fullmatch(name), peer.taken.get(name)
            wanted = partition and partition[1] in SYNCED
            held = last == entry and (copy.root / name).exists()
            if wanted and not held and self._take(machine, name, entry):
                self.reshaped |= last is not None and entry.rows < last.rows
                peer.taken[name] = entry
                self.state.save(self.lake)
        for path in copy.root.glob("*/month=*/rows.parquet"):
            if (name := path.relative_to(copy.root).as_posix()) not in index.files:
                with self.lake.lock():
                    shutil.rmtree(path.parent)
                peer.taken.pop(name, None)
                self.dropped += 1
                self.reshaped = True

    def _take(self, machine: str, name: str, entry: Entry) -> bool:
        table = name.partition("/")[0]
        try:
            if digest(data := self.store.get(machine, name)) != entry.sha256:
                raise ValueError("not the file that the index lists")
            rows = shareable(table, scan_files(table, [io.BytesIO(data)]).collect(), machine)
            if rows.select(pl.any_horizontal(pl.col("time", id_column(table)).has_nulls())).item():
                raise ValueError("a row has no time or no id")
        except (*UNREADABLE, ValueError) as error:
            self._failed(f"{machine}/{name}", error)
            return False
        with self.lake.lock():  # which `lake forget` holds too, so no wish is missed
            wanted = as_parquet(rows.filter(~unwanted(table, self.lake.begin())))
            write_file(self.lake.other(machine).root / name, wanted, self.lake.drafts)
        self.taken += 1
        return True

    def _failed(self, name: str, error: BaseException) -> None:
        refused = isinstance(error, PermissionError)
        self._warn(name, "may not be read by this user" if refused else UNFINISHED)

    def _warn(self, name: str, what: str) -> None:
        name = name.encode(errors="replace").decode()
        self.warnings.append(f"In the sync target, {name} {what}.")
