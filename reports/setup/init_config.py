"""What `init` writes into the config. What the file says already stays, unless it is named anew."""

from pathlib import Path
from typing import Any

from ...settings import spool
from ...settings.config import Config, config_path
from ...settings.edits import edit_config
from ...settings.files import locked, write_file
from ...settings.paths import tilde
from ...settings.secret_store import leaves
from ...settings.secrets import masked
from ...settings.yaml.files import decode_yaml, file_bytes, text_of
from ...settings.yaml.nodes import parse
from ...settings.yaml.splice import changed, dumped
from ...wiring.region import system_currency
from .wiring_steps import ACTOR, Edit

HEADING = b"# `tokenops config show` lists every setting.\n"


def written(force: bool) -> dict[str, Any]:
    """What the file says. One that does not load is an error, unless it is to be replaced."""
    if force or not (path := config_path()).exists():
        return {}
    decode_yaml(content := file_bytes(path), path, Config)
    return parse(text_of(content)).data() or {}


def scaffold(data: dict[str, Any], currency: str | None) -> tuple[dict[str, Any], list[str]]:
    """The keys to set, and what to say of them."""
    there = {key for key, value in leaves("", data) if value is not None}
    wanted: dict[str, Any] = {"storage.enabled": True, "rules.enabled": True}
    said: list[str] = []
    if "rules.root" not in there:
        if root := _repository():
            wanted |= {"rules.root": tilde(root), "rules.repo_id": root.name}
            said.append(f"Instruction files are looked for in {tilde(root)}.")
        else:
            said.append(
                "No rules root was bound. For that, run init inside a project's repository."
            )
    if not currency and "money.currency" not in there:
        wanted["money.currency"] = code = system_currency()
        said.append(f"Money is shown in {code}, by your system's region. --currency changes it.")
    changes = {key: value for key, value in wanted.items() if key not in there}
    return changes | ({"money.currency": currency} if currency else {}), said


def rendered(data: dict[str, Any], changes: dict[str, Any]) -> str:
    for key, value in changes.items():
        data = changed(data, tuple(key.split(".")), value)
    return dumped(masked(data))


def save(changes: dict[str, Any], force: bool) -> list[Edit]:
    """A file that is replaced is kept beside the new one. Returns that copy."""
    path, edits = config_path(), list[Edit]()
    with locked(path):
        if (existed := path.exists()) and force:
            copy = path.with_name(f"{path.name}.bak")
            edits.append(
                Edit(tilde(copy), "changed" if copy.exists() else "created", ["old config"])
            )
            write_file(copy, file_bytes(path))
            spool.record_event("config_reset", tilde(path), ACTOR)
        if force or not existed:
            write_file(path, HEADING)
    edit_config(changes, actor=ACTOR)
    return edits


def _repository() -> Path | None:
    """Never the home folder or one above it, whose scan would take in every project."""
    here, home = Path.cwd(), Path.home().resolve()
    root = next((each for each in (here, *here.parents) if (each / ".git").exists()), None)
    return None if root is None or home.is_relative_to(root) else root
