"""Whose usage a file holds."""

from functools import cache
from pathlib import Path

from .discovery import File
from .readers.registry import AGENTS
from .readers.rows import content_id


def accounts_of(files: list[File]) -> list[str]:
    """For each file, a hash of who is signed in to its agent, else of the agent's folder."""

    @cache
    def account(harness: str, root: str) -> str:
        folder = Path(root).parent
        return content_id(harness, AGENTS[harness].signed_in(folder) or str(folder))[:12]

    return [account(file.harness, file.root) for file in files]
