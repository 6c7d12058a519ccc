"""Whose usage a file holds."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from .discovery import File
from .readers.rows import content_id

# The folders and files in which agents keep transcripts, inside their own folder.
STORES = ("projects", "sessions", "archived_sessions", "tmp", "storage", "message")
# Where an agent says who is signed in, and the keys to that. Nothing else there is kept.
SIGN_INS: dict[str, tuple[Callable[[Path], Path], tuple[str, ...]]] = {
    "claude-code": (
        lambda folder: (
            Path.home() / ".claude.json"
            if folder == Path.home() / ".claude" and not (folder / ".claude.json").exists()
            else folder / ".claude.json"
        ),
        ("oauthAccount.accountUuid", "oauthAccount.organizationUuid"),
    ),
    "codex": (lambda folder: folder / "auth.json", ("tokens.account_id",)),
    "gemini-cli": (lambda folder: folder / "google_accounts.json", ("active",)),
}


def accounts_of(files: list[File]) -> list[str]:
    account = cache(account_at)
    return [account(file.harness, file.root) for file in files]


def account_at(harness: str, root: str) -> str:
    """A hash of who is signed in to the agent that writes there, else of the agent's folder."""
    folder = Path(root)
    while folder.name in STORES or folder.is_file():
        folder = folder.parent
    return content_id(harness, _signed_in(harness, folder) or str(folder))[:12]


def _signed_in(harness: str, folder: Path) -> list[str]:
    found: list[str] = []
    if harness in SIGN_INS:
        file, keys = SIGN_INS[harness]
        with suppress(OSError, ValueError, LookupError, TypeError, msgspec.DecodeError):
            document = file(folder).read_bytes()
            for key in keys:
                value = document
                for name in key.split("."):  # raw, so that tokens beside it are never decoded
                    value = msgspec.json.decode(value, type=dict[str, msgspec.Raw])[name]
                found.append(msgspec.json.decode(value, type=str))
    return found
