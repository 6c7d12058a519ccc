"""Where this machine syncs, and what has moved so far.

The target is kept here and not in the config, so that nothing is sent that was not agreed to.
"""

from datetime import datetime
from typing import Self

import msgspec

from ....settings.errors import TokenOpsError
from ....settings.files import write_file
from ....settings.paths import tilde
from ..layout import Lake
from .index import Entry


class Sent(msgspec.Struct):
    source: str  # the version of the local file that it was made from
    entry: Entry
    version: str  # of the target's file, once written


class Peer(msgspec.Struct):
    published_at: datetime
    taken: dict[str, Entry] = {}


class State(msgspec.Struct):
    target: str
    synced_at: datetime | None = None
    published_at: datetime | None = None
    tokens: list[str] = []  # of the last indexes written from here
    sent: dict[str, Sent] = {}
    peers: dict[str, Peer] = {}
    kept_under: str = ""  # the retention and the wishes to forget that `peers` were taken under
    warnings: list[str] = []

    @classmethod
    def load(cls, lake: Lake) -> Self | None:
        try:
            return msgspec.json.decode(lake.sync_state.read_bytes(), type=cls)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (msgspec.DecodeError, UnicodeError):
            raise TokenOpsError(
                f"{tilde(lake.sync_state)} is damaged. Delete it, then run "
                "`tokenops lake sync DIR_OR_URL` again."
            ) from None

    def save(self, lake: Lake) -> None:
        write_file(lake.sync_state, msgspec.json.encode(self))
