"""What is uploaded to a team server, and how often: the `team` section."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from .. import paths
from ..values import Span

RepoNames = Literal["remote", "directory", "hidden"]


class UploadInterval(Span):
    allowed = "five minutes or more, such as 30m or 1h"
    floor = timedelta(minutes=5)


class Team(Struct, frozen=True):
    enabled: bool = True
    interval: UploadInterval = UploadInterval("1h")
    days: Annotated[int, Meta(ge=1, le=62)] = 14
    repo_names: RepoNames = "remote"
    state_path: Path | None = None

    @property
    def file(self) -> Path:
        return paths.from_env(
            "TOKENOPS_TEAM_STATE", self.state_path or paths.data_dir() / "team.json"
        )

    @property
    def joined(self) -> bool:
        return os.path.exists(self.file)
