"""Where the agents' instruction files are looked for: the `rules` section."""

from pathlib import Path

from msgspec import Struct


class Rules(Struct, frozen=True):
    enabled: bool = False  # until `init`
    root: Path | None = None
    repo_id: str | None = None
