"""`secrets.yaml`, beside the config and for this user only: dotted keys and their text."""

import os
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from . import spool
from .config import PREFIX, config_path
from .errors import TokenOpsError
from .files import locked, replacing
from .paths import tilde
from .secrets import MASK
from .sections import vendors
from .yaml.files import as_written
from .yaml.tree import YamlFault

# The config's keys that are stored here, whoever sets them.
SECRET_KEYS = ("otel.headers.*", *vendors.SECRET_KEYS)


def path() -> Path:
    return config_path().with_name("secrets.yaml")


def holds(key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in SECRET_KEYS)


def reaches(key: str) -> bool:
    """Whether the key is a secret's, or a section's that may hold one."""
    parts = key.split(".")
    return any(all(map(fnmatchcase, parts, pattern.split("."))) for pattern in SECRET_KEYS)


def secrets_under(section: str) -> dict[str, str]:
    """By their names within it, in lower case. A variable named for one outranks the file."""
    below, start = f"{section}.", _variable(f"{section}.")
    from_file = {k.removeprefix(below): v for k, v in stored().items() if k.startswith(below)}
    from_variables = {
        name.removeprefix(start).replace("_", "-"): value
        for name, value in os.environ.items()
        if name.startswith(start) and value
    }
    return {name.lower(): value for name, value in (*from_file.items(), *from_variables.items())}


def edit_secrets(changes: Mapping[str, str | None], *, actor: str) -> dict[str, bool]:
    """None removes a key and all below it. Returns each altered key, and whether it is set."""
    if not path().exists() and not any(changes.values()):
        return {}
    from .yaml.splice import dumped  # loads ruamel, which most readers never need

    with locked(path()):
        new = dict(old := stored())
        for key, value in changes.items():
            new = {k: v for k, v in new.items() if not f"{k}.".startswith(f"{key}.")}
            new |= {key: value} if value else {}
        altered = {key: key in new for key in old | new if old.get(key) != new.get(key)}
        if altered:
            if path().exists():
                path().chmod(0o600)  # a replaced file keeps its mode
            with replacing(path()) as stream:
                stream.write(dumped(new, quote='"').encode() + b"\n")
                for key in altered:
                    before, after = (MASK if key in each else None for each in (old, new))
                    spool.record_event("config_change", key, actor, before=before, after=after)
    return altered


def stored() -> dict[str, str]:
    """An error quotes nothing of the file."""
    try:
        data = as_written(path())
    except YamlFault as fault:
        raise TokenOpsError(
            f"{tilde(path())}, line {fault.line}: this is not YAML. Correct the line."
        ) from None
    if not isinstance(data, dict | None):
        raise TokenOpsError(f"{tilde(path())} must hold `key: value` lines. Correct it.")
    return {key: value for key, value in leaves("", data or {}) if isinstance(value, str)}


def leaves(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The values in nested sections, by their dotted keys."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from leaves(f"{key}.{name}".removeprefix("."), inner)
    else:
        yield key, value


def _variable(key: str) -> str:
    return PREFIX + re.sub("[^A-Z0-9]", "_", key.upper())
