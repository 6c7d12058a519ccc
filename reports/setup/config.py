"""The settings in force, and where they came from."""

from dataclasses import dataclass
from typing import Any

import msgspec

from ...pipelines.readers.known import AGENTS
from ...pipelines.vendors.names import tags
from ...settings import schema, secret_store
from ...settings.config import Config, config_path, load_config, overrides
from ...settings.paths import tilde
from ...settings.secrets import MASK, masked
from ...settings.sources import CURSOR_SOURCE
from ...settings.yaml.files import decode_yaml, file_bytes
from ..options import NoOptions


@dataclass(frozen=True, slots=True)
class UnknownKey:
    key: str
    line: int
    value: Any
    did_you_mean: str | None


@dataclass(frozen=True, slots=True)
class Settings:
    path: str
    exists: bool
    config: dict[str, Any]
    environment: dict[str, str]  # a key, and the variable that sets it
    unknown_keys: list[UnknownKey]
    warnings: list[str]


def build(options: NoOptions) -> Settings:
    config, path = load_config(), config_path()
    unknown = decode_yaml(file_bytes(path), path, Config).unknown if path.exists() else {}
    resolved = schema.replaced(config, ("storage", "path"), config.storage.folder)
    for key in (tuple(name.split(".")) for name in secret_store.stored()):
        if schema.bare(schema.type_at(Config, key)) is str:
            resolved = schema.replaced(resolved, key, MASK)
    return Settings(
        _text(path),
        path.exists(),
        masked(msgspec.to_builtins(resolved, enc_hook=_text)),
        {schema.dotted(override.key): override.variable for override in overrides()},
        [
            UnknownKey(
                schema.dotted(key),
                node.line,
                masked(node.data(), key),
                schema.closest_key(Config, key),
            )
            for key, node in unknown.items()
        ],
        _idle_sources(config, tilde(path)),
    )


def _text(value: object) -> str:
    return str(value).encode(errors="replace").decode()  # a path need not be UTF-8


def _idle_sources(config: Config, path: str) -> list[str]:
    sources = [*(agent.source for agent in AGENTS.values()), CURSOR_SOURCE, "proxy"]
    return [
        f"retention.keep_by_source.{masked(name)} in {path} names no source, so it has no effect. "
        f"Use {', '.join(sources)}."
        for name in config.retention.keep_by_source
        if name not in sources and name not in tags()
    ]
