"""Who is signed in to an agent, as the hash that rows carry in `account`."""

import json
import os

from . import notes, places

# The folders and files in which agents keep transcripts, inside their own folder.
STORES = ("projects", "sessions", "archived_sessions", "tmp", "storage", "message")
# Where an agent says who is signed in: a file, a key, and the keys below. Nothing else is kept.
SIGN_INS: dict[str, tuple[str, str, tuple[str, ...]]] = {
    "claude-code": (".claude.json", "oauthAccount", ("accountUuid", "organizationUuid")),
    "codex": ("auth.json", "tokens", ("account_id",)),
    "gemini-cli": ("google_accounts.json", "active", ()),
}


def account_at(harness: str, root: str) -> str:
    """A hash of who is signed in to the agent that writes there, else of the agent's folder."""
    folder = agent_folder(root)
    return notes.digest(harness, _signed_in(harness, folder) or folder)[:12]


def signed_in_account(harness: str, root: str) -> str | None:
    """The account, if it stands for a person: other machines may have a folder of the same name."""
    return account_at(harness, root) if _signed_in(harness, agent_folder(root)) else None


def agent_folder(root: str) -> str:
    folder = os.path.normpath(root)
    while os.path.basename(folder) in STORES or os.path.isfile(folder):
        folder = os.path.dirname(folder)
    return folder


def sign_in_file(harness: str, folder: str) -> str:
    path = os.path.join(folder, name := SIGN_INS[harness][0])
    beside = folder == places.home(".claude") and not os.path.exists(path)
    return places.home(name) if beside else path


def _signed_in(harness: str, folder: str) -> list[str]:
    if harness not in SIGN_INS:
        return []
    _, key, below = SIGN_INS[harness]
    value = _member(notes.content(sign_in_file(harness, folder)), key)
    found = [value.get(name) for name in below] if isinstance(value, dict) else [value]
    return [each for each in found if isinstance(each, str)]


def _member(document: bytes, key: str) -> object:
    """Claude Code's file grows to megabytes, so a key that occurs once is decoded alone."""
    quoted = f'"{key}"'.encode()
    if (at := document.find(quoted)) < 0:
        return None
    if document.find(quoted, at + 1) < 0:
        text = document[at + len(quoted) : at + (16 << 10)].decode(errors="replace")
        try:
            return json.JSONDecoder().raw_decode(text.lstrip(": \t\r\n"))[0]
        except (ValueError, RecursionError):
            pass  # longer than the part that was tried
    return notes.parsed(document).get(key)
