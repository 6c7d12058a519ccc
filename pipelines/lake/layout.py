"""Where the lake keeps what, its format version, and its one-writer lock."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...settings import paths
from ...settings.config import load_config
from ...settings.errors import TokenOpsError
from ...settings.files import private_folder, write_file

FORMAT_VERSION = 1


class Version(msgspec.Struct):
    format: int


class Manifest(Version):
    machine: str
    key: bytes  # for hashes of prompts and calls; it never leaves this machine
    forgotten_before: int = 0
    forgotten_repositories: dict[str, int] = {}  # path → the time it was forgotten


@dataclass(frozen=True, slots=True)
class Lake:
    root: Path

    @property
    def state(self) -> Path:
        """Everything that is not a table. Hive readers pass over a name that starts with `_`."""
        return self.root / "_state"

    @property
    def drafts(self) -> Path:
        return self.state / "drafts"

    @property
    def git_cursors(self) -> Path:
        return self.state / "git-cursors"

    @property
    def sync_state(self) -> Path:
        return self.state / "sync.json"

    @property
    def others_root(self) -> Path:
        return self.root / "_others"

    def other(self, machine: str) -> "Lake":
        """The copy that `lake sync` keeps of another machine's tables."""
        return Lake(self.others_root / machine)

    def others(self) -> "dict[str, Lake]":
        return {path.name: Lake(path) for path in sorted(self.others_root.glob("*/"))}

    def partition(self, table: str, month: str) -> Path:
        return self.root / table / f"month={month}" / "rows.parquet"

    def months(self, table: str) -> list[str]:
        found = (self.root / table).glob("month=*/rows.parquet")
        return sorted(path.parent.name.removeprefix("month=") for path in found)

    def manifest(self) -> Manifest | None:
        path = self.root / "lake.json"
        try:
            data = path.read_bytes()
            if (version := msgspec.json.decode(data, type=Version).format) > FORMAT_VERSION:
                raise TokenOpsError(
                    f"The lake in {paths.tilde(self.root)} has format version {version}, and this "
                    f"TokenOps reads up to {FORMAT_VERSION}. Upgrade TokenOps; nothing was changed."
                )
            return msgspec.json.decode(data, type=Manifest)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise DamagedLake(path) from error

    def begin(self) -> Manifest:
        """Ready the lake for the holder of its lock to write."""
        for draft in self.drafts.glob("*"):  # left by a writer that was killed
            draft.unlink()
        if (manifest := self.manifest()) is None:
            self.save(manifest := new_manifest())
        return manifest

    def save(self, manifest: Manifest) -> None:
        encoded = msgspec.json.format(msgspec.json.encode(manifest))
        for folder in (self.state, self.root):  # the spare is for `lake check`
            write_file(folder / "lake.json", encoded + b"\n", self.drafts)

    @contextmanager
    def lock(self, name: str = "writer", *, wait: bool = True) -> Generator[bool]:
        """Yield whether the lock was had. The system frees it when its holder dies."""
        with ExitStack() as held:
            try:
                _acquire(private_folder(self.state) / f"{name}.lock", held, wait=wait)
            except (BlockingIOError, TimeoutError):
                yield False
            else:
                yield True


def _acquire(path: Path, held: ExitStack, *, wait: bool) -> None:
    if sys.platform == "win32":
        from filelock import FileLock

        held.enter_context(FileLock(path, blocking=wait))
    else:  # importing filelock takes 50 ms, a seventh of a whole report
        import fcntl

        handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        held.callback(os.close, handle)
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        held.callback(fcntl.flock, handle, fcntl.LOCK_UN)  # forked workers share the handle


class DamagedLake(TokenOpsError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{paths.tilde(path)} is damaged. Run `tokenops lake check` to set it aside and "
            "rebuild what the transcripts still hold."
        )


def new_manifest() -> Manifest:
    return Manifest(FORMAT_VERSION, os.urandom(6).hex(), os.urandom(16))


def configured_lake() -> Lake:
    return Lake(load_config().storage.folder)
