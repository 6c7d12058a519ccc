"""The places that machines share: a folder, or a prefix in an S3 bucket."""

import os
import re
import shutil
from collections.abc import Generator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ....settings.errors import TokenOpsError, UsageError
from ....settings.extras import needs
from ....settings.files import private_folder, write_file
from ....settings.paths import tilde
from ..layout import Lake

S3 = "s3://"
S3_URL = re.compile(r"s3://[A-Za-z0-9][\w.-]+(/[^?#*\[\]\x00-\x1f]*)?")
KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
LIMITS = {"connect_timeout": 10, "read_timeout": 30, "retries": {"max_attempts": 1}}


class Folder:
    def __init__(self, target: str) -> None:
        self.root = Path(target)

    def folders(self) -> list[str]:
        with suppress(FileNotFoundError):
            return sorted(each.name for each in self.root.iterdir() if each.is_dir())
        return []

    def files(self, machine: str) -> dict[str, str]:
        """Each file's name, and a version that changes when the file does."""
        top = self.root / machine
        walked = os.walk(top, onerror=_unless_missing)
        found = (Path(folder, name) for folder, _, names in walked for name in names)
        return {path.relative_to(top).as_posix(): version_of(path) for path in found}

    def get(self, machine: str, name: str) -> bytes:
        return (self.root / machine / name).read_bytes()

    def put(self, machine: str, name: str, data: bytes) -> str:
        write_file(path := self.root / machine / name, data)
        return version_of(path)

    def delete(self, machine: str, name: str) -> None:
        (path := self.root / machine / name).unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()

    def make(self) -> None:
        private_folder(self.root)

    def withdraw(self, machine: str) -> None:
        shutil.rmtree(self.root / machine)


class Bucket:
    def __init__(self, target: str) -> None:
        from s3fs import S3FileSystem

        self.root = target.removeprefix(S3)
        self.s3: Any = S3FileSystem(
            skip_instance_cache=True, use_listings_cache=False, config_kwargs=LIMITS
        )

    def folders(self) -> list[str]:
        with suppress(FileNotFoundError):
            found = self.s3.ls(self.root, detail=True)
            return sorted(e["name"].rpartition("/")[2] for e in found if e["type"] == "directory")
        return []

    def files(self, machine: str) -> dict[str, str]:
        top = f"{self.root}/{machine}/"
        found = self.s3.find(top, detail=True).items()
        return {key.removeprefix(top): e["ETag"] for key, e in found if e["type"] == "file"}

    def get(self, machine: str, name: str) -> bytes:
        return self.s3.cat_file(f"{self.root}/{machine}/{name}")

    def put(self, machine: str, name: str, data: bytes) -> str:
        self.s3.pipe_file(path := f"{self.root}/{machine}/{name}", data)
        return self.s3.info(path)["ETag"]

    def delete(self, machine: str, name: str) -> None:
        self.s3.rm_file(f"{self.root}/{machine}/{name}")

    def make(self) -> None:
        """A bucket is never made: its region and its policy are for its owner to choose."""
        bucket, _, prefix = f"{self.root}/".partition("/")
        self.s3.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)

    def withdraw(self, machine: str) -> None:
        for name in self.files(machine):
            self.delete(machine, name)


Store = Folder | Bucket


def _unless_missing(error: OSError) -> None:
    """A folder that cannot be listed must not pass for one that was emptied."""
    if not isinstance(error, FileNotFoundError):
        raise error


def version_of(path: Path) -> str:
    with suppress(FileNotFoundError):
        found = path.stat()
        return f"{found.st_size}-{found.st_mtime_ns}"
    return ""


def target_of(given: str, lake: Lake) -> str:
    """The one spelling of a place. A URL is never echoed, as it may hold a key."""
    if "://" in given or not given.strip():
        if not S3_URL.fullmatch(given):
            raise UsageError(
                "Give a folder, or a URL such as s3://BUCKET/PREFIX. Keys go in AWS_ACCESS_KEY_ID "
                "and AWS_SECRET_ACCESS_KEY, and another server than Amazon's in AWS_ENDPOINT_URL."
            )
        _needs_extra()
        return S3 + "/".join(filter(None, given.removeprefix(S3).split("/")))
    folder, own = Path(os.path.realpath(os.path.expanduser(given))), lake.root.resolve()
    if folder.is_relative_to(own) or own.is_relative_to(folder):
        raise UsageError(
            f"{tilde(folder)} overlaps the lake, whose hash key must not be shared. "
            "Give a folder of its own."
        )
    return str(folder)


def shown(target: str) -> str:
    return target if target.startswith(S3) else tilde(target)


@contextmanager
def opened(target: str) -> Generator[Store]:
    failures: tuple[type[Exception], ...] = (OSError,)
    if remote := target.startswith(S3):
        _needs_extra()
        from botocore.exceptions import BotoCoreError, ClientError

        failures += (BotoCoreError, ClientError, ValueError)  # the last is a bad endpoint
    try:
        yield Bucket(target) if remote else Folder(target)
    except failures as error:
        check = "the bucket and the AWS_ variables" if remote else "the folder and its disk"
        raise TokenOpsError(
            f"Could not sync with {shown(target)}: {cause_of(error)}. Nothing stored was lost. "
            f"Check {check}, then try again."
        ) from None


def cause_of(error: Exception) -> str:
    """What a store said, without any key that it may have quoted."""
    cause = re.sub(r"://\S*@", "://", getattr(error, "strerror", None) or str(error))
    for key in filter(None, map(os.environ.get, KEYS)):
        cause = cause.replace(key.strip(), "…")
    return cause.rstrip(".")


def _needs_extra() -> None:
    if not find_spec("s3fs"):
        raise TokenOpsError(f"An s3:// URL {needs('s3')}")
