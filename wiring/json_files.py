"""Edit another program's settings: atomic, read back, and exactly reversible.

The file's name says whether it is JSON, JSON with comments, or TOML.

Each edit leaves a receipt, named by the text it made, that holds only the characters it replaced.
An edit that brings back earlier values follows the receipts, and so brings back the earlier bytes.
"""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from ..settings import notes, paths, places
from ..settings.errors import TokenOpsError
from ..settings.files import holding, write_file
from ..settings.paths import tilde
from . import json_text, jsonc_text
from .json_text import Key, Splice

Settings = dict[str, Any]
Changes = Mapping[Key, Any]  # made in order; None removes the key
EMPTY = "{}\n"
RECEIPTS_KEPT = 64


def read_json(path: Path) -> Settings:
    """A file that is absent or blank has no settings; one that does not parse is an error."""
    return _parsed(path, _text(path))


def edit_json(path: Path, plan: Callable[[Settings], Changes]) -> bool:
    """Make the changes that `plan` asks for, given the settings. False if they alter nothing."""
    busy = f"Another program is changing {tilde(path)}. Try again."
    with holding(paths.data_dir() / "wiring/lock", busy):
        return _edit(path, plan)


def before_our_edits(path: Path) -> Settings | None:
    """The settings as someone else last left them. None if the latest edit is not ours."""
    history = _history(path, _text(path))
    return _parsed(path, history[-1]) if history else None


def _edit(path: Path, plan: Callable[[Settings], Changes]) -> bool:
    old = _text(path)
    before = _parsed(path, old)
    new, undo = _revised(path, old, plan(_parsed(path, old)))
    if _same(wanted := _parsed(path, new), before):
        return False
    if old is not None and not os.access(path, os.W_OK):
        raise TokenOpsError(f"{tilde(path)} is read-only. Make it writable, or edit it by hand.")
    if earlier := [text for text in _history(path, old) if _same(_parsed(path, text), wanted)]:
        new = earlier[0]
    else:
        notes.write(_receipt(path, new), {"undo": undo, "made": old is None}, RECEIPTS_KEPT)
    if _text(path) != old:  # the owner takes no lock of ours
        raise TokenOpsError(f"{tilde(path)} changed while it was being edited. Try again.")
    if new is None:
        path.resolve().unlink()
    else:
        write_file(path, new.encode(errors="backslashreplace"))
    if not _same(read_json(path), wanted):
        raise TokenOpsError(f"Another program overwrote the change to {tilde(path)}. Try again.")
    return True


def _revised(path: Path, old: str | None, changes: Changes) -> tuple[str, list[Splice]]:
    """The new text, and the splices that take it back."""
    text, undo = old or "", list[Splice]()
    splice = jsonc_text.splice if _allows_comments(path) else json_text.splice
    if path.suffix == ".toml":
        from .toml_text import splice
    elif _is_blank(text):
        text, undo = EMPTY, [Splice(0, len(EMPTY), text)]
    for key, value in changes.items():
        try:
            change = splice(text, key, value)
        except TypeError as error:
            name = ".".join(map(str, error.args[0]))
            raise unusual(path, name) from None
        if change:
            undo.insert(0, change.inverse(text))
            text = change.apply(text)
    return text, undo


def unusual(path: Path, name: str) -> TokenOpsError:
    return TokenOpsError(
        f"`{name}` in {tilde(path)} has a form that TokenOps does not know. Correct or remove it."
    )


def _history(path: Path, text: str | None) -> list[str | None]:
    """The file before each of our edits, back to someone else's. None is no file."""
    found: list[str | None] = []
    while text is not None and (receipt := notes.read(_receipt(path, text))):
        for step in receipt["undo"]:
            text = Splice(*step).apply(text)
        text = None if receipt["made"] else text
        if text in found:
            break
        found.append(text)
    return found


def _receipt(path: Path, text: str) -> str:
    return places.data("wiring", "receipts", f"{notes.digest(os.path.realpath(path), text)}.json")


def _same(one: Settings, other: Settings) -> bool:
    """Stricter than ==, for which true is 1."""
    first, second = (json.dumps(each, sort_keys=True, default=str) for each in (one, other))
    return first == second


def _allows_comments(path: Path) -> bool:
    return path.suffix == ".jsonc" or path.name == "opencode.json" or path.parent.name == ".gemini"


def _is_blank(text: str) -> bool:
    return not text.strip(" \t\r\n\ufeff")


def _text(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise TokenOpsError(f"{tilde(path)} is not UTF-8. Save it so, and try again.") from None


def _parsed(path: Path, text: str | None) -> Settings:
    def refuse(fault: str) -> NoReturn:
        raise TokenOpsError(f"{tilde(path)} {fault}. It was left as it is: correct it and retry.")

    if text is None or _is_blank(text):
        return {}
    text = text.removeprefix("\ufeff")
    if path.suffix == ".toml":
        import tomllib

        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            refuse(f"is not TOML: {error}")
    try:
        settings = json.loads(
            jsonc_text.plain(text) if _allows_comments(path) else text,
            parse_constant=lambda word: refuse(f"holds {word}"),
        )
    except json.JSONDecodeError as error:
        refuse(f"is not JSON (line {error.lineno}, column {error.colno}: {error.msg})")
    return settings if isinstance(settings, dict) else refuse("is not a JSON object")
