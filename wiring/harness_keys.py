"""The keys in the agents' settings, each with the address or the vendor it was given for."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..settings import notes, paths, places
from .clients import codex_config
from .jsonc_text import plain

Table = dict[str, Any]


@dataclass(frozen=True, slots=True)
class HarnessKey:
    secret: str = field(repr=False)
    origin: str
    url: str = field(default="", repr=False)
    provider: str = ""  # opencode's name for the vendor, which `url` outranks


def harness_keys() -> list[HarnessKey]:
    """`secret` is empty where the settings give an address alone."""
    return [*_claude_code(), *_codex(), *_opencode()]


def fireconnect_helper() -> list[str]:
    """Claude Code's apiKeyHelper, only if it is FireConnect's export and nothing else."""
    with suppress(ValueError):
        program, *rest = shlex.split(_text(notes.read(places.claude_settings()), "apiKeyHelper"))
        if Path(program).stem in ("fireconnect", "nexus") and rest == ["key", "export"]:
            return [os.path.expanduser(program), *rest]
    return []


def _claude_code() -> Iterator[HarnessKey]:
    env = _table(notes.read(places.claude_settings()), "env")
    if url := _text(env, "ANTHROPIC_BASE_URL"):
        secret = _text(env, "ANTHROPIC_AUTH_TOKEN") or _text(env, "ANTHROPIC_API_KEY")
        yield HarnessKey(secret, "Claude Code's settings", url)


def _codex() -> Iterator[HarnessKey]:
    providers = _table(codex_config(), "model_providers")
    for name in providers:
        entry = _table(providers, name)
        variable = os.environ.get(_text(entry, "env_key"), "")
        secret = _text(entry, "experimental_bearer_token") or variable
        yield HarnessKey(secret, "Codex's settings", _text(entry, "base_url"))


def _opencode() -> Iterator[HarnessKey]:
    options: dict[str, Table] = {}
    for file in ("opencode.json", "opencode.jsonc"):
        text = notes.content(str(paths.opencode_config_dir() / file)).decode(errors="replace")
        providers = _table(notes.parsed(plain(text).encode()), "provider")
        for name in providers:
            options[name] = options.get(name, {}) | _table(_table(providers, name), "options")
    signed_in = notes.read(str(paths.opencode_dir() / "auth.json"))
    for name in options | signed_in:
        own, entry = options.get(name, {}), _table(signed_in, name)
        stored = _text(entry, "key") if entry.get("type") == "api" else ""
        secret = _filled(_text(own, "apiKey")) or stored
        url = _text(own, "baseURL")
        yield HarnessKey(secret, "opencode's settings", _filled(url) or url, name)


def _filled(text: str) -> str:
    """opencode's `{env:NAME}` and `{file:PATH}`."""

    def value(found: re.Match[str]) -> str:
        if found[1] == "env":
            return os.environ.get(found[2], "")
        path = paths.opencode_config_dir() / os.path.expanduser(found[2])
        return notes.content(str(path)).decode(errors="replace").strip()

    return re.sub(r"\{(env|file):([^}]+)\}", value, text)


def _table(table: Table, key: str) -> Table:
    return value if isinstance(value := table.get(key), dict) else {}


def _text(table: Table, key: str) -> str:
    return value.strip() if isinstance(value := table.get(key), str) else ""
