"""Change settings files: checked first, one writer at a time, atomic, and audited."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from . import schema, secret_store, spool
from .config import Config, config_path
from .errors import TokenOpsError, UsageError
from .files import locked, replacing
from .paths import tilde
from .schema import Key, dotted
from .secrets import MASK, masked
from .values import AbsoluteGlob
from .yaml.files import Reader, as_written, file_bytes, naming, text_of
from .yaml.nodes import parse
from .yaml.splice import as_list, changed, dumped, spliced
from .yaml.tree import YamlFault

# A key is dotted, or a tuple where a name holds a dot. None removes the key.
Changes = Mapping[Any, Any]


class Change(NamedTuple):
    """What the file said and says, with secrets masked. None where it says nothing."""

    key: Key
    before: Any
    after: Any

    def overlaps(self, key: Key) -> bool:
        """Whether the two keys are the same, or one lies inside the other."""
        return key[: len(self.key)] == self.key[: len(key)]

    def row(self) -> dict[str, Any]:
        return {"key": dotted(self.key), "before": self.before, "after": self.after}


class SecretChange(Change):
    """One that was made in the secrets file."""


def edit_config(changes: Changes, *, actor: str) -> list[Change]:
    """Secrets go to their own file, also from inside a section that is set whole."""
    wanted = _checked(config_path(), Config, changes)
    secrets: dict[str, str | None] = {}
    for key, value in wanted.items():
        if secret_store.reaches(name := ".".join(map(str, key))):
            leaves = secret_store.leaves(name, value)
            secrets |= {name: None} | {k: str(v) for k, v in leaves if v and secret_store.holds(k)}
    public = {key: _without_secrets(key, value) for key, value in wanted.items()}
    made = edit_yaml(config_path(), Config, public, actor=actor)
    return made + [
        SecretChange(tuple(key.split(".")), None, MASK if is_set else None)
        for key, is_set in secret_store.edit_secrets(secrets, actor=actor).items()
    ]


def edit_yaml(
    path: Path, struct: type[msgspec.Struct], changes: Changes, *, actor: str
) -> list[Change]:
    """Make all the changes or none, and return those that altered something."""
    wanted = _checked(path, struct, changes)
    with locked(path):
        content, made = _revised(path, struct, wanted)
        if made:
            _save(path, content, made, actor)
    return made


def typed_value(dotted_key: str, text: str) -> Any:
    """What to store for an argument: `no` as false, `eur` as EUR, a path as it was typed."""
    hint = _known_type(Config, key := schema.key_path(Config, dotted_key))
    item = schema.item_type(hint)
    try:
        if schema.is_section(item or hint) or (item and text.lstrip().startswith("[")):
            return text if (data := parse(text).data()) is None else data
        value = schema.scalar(text, item or hint, Path())
    except YamlFault as fault:
        raise UsageError(f"{dotted(key)}: {fault}") from None
    except ValueError as error:
        raise UsageError(f"{dotted(key)} {error}") from None
    return text if isinstance(value, Path | AbsoluteGlob) else value


def written_index(key: Key, index: int) -> int:
    """Where the config file has that item of a loaded list, which lacks its empty items."""
    with naming(config_path()):
        found = _found(as_written(config_path()), key)
    items = as_list(found[0]) if found else []
    places = filled_places(items)
    return places[index] if index < len(places) else len(items)


def filled_places(items: list[Any]) -> list[int]:
    return [at for at, item in enumerate(items) if item is not None]


def _checked(path: Path, struct: type[msgspec.Struct], changes: Changes) -> dict[Key, Any]:
    wanted = {
        schema.key_path(struct, key) if isinstance(key, str) else key: _plain(value)
        for key, value in changes.items()
    }
    for key, value in wanted.items():
        if value is not None:
            _check(struct, key, value, path.parent)
    return wanted


def _without_secrets(key: Key, value: Any) -> Any:
    """None if nothing else is left."""
    if not isinstance(value, dict) or not value:
        return None if secret_store.holds(".".join(map(str, key))) else value
    inner = {name: _without_secrets((*key, name), each) for name, each in value.items()}
    return {k: v for k, v in inner.items() if v is not None or value[k] is None} or None


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(msgspec.to_builtins(value, enc_hook=str)))


def _known_type(struct: type[msgspec.Struct], key: Key) -> Any:
    if not (hint := schema.type_at(struct, key)):
        meant = schema.closest_key(struct, key)
        fix = f"Did you mean {meant}?" if meant else "`tokenops config show` lists them."
        raise UsageError(f"{dotted(key)} is not a setting. {fix}")
    return hint


def _check(struct: type[msgspec.Struct], key: Key, value: Any, folder: Path) -> None:
    reader = Reader(folder)
    try:
        reader.read(parse(dumped(value)), _known_type(struct, key), key)
    except YamlFault as fault:
        raise UsageError(str(fault)) from None
    for unknown in reader.unknown:
        _known_type(struct, unknown)


def _save(path: Path, content: bytes, made: list[Change], actor: str) -> None:
    """The file is replaced only once the audit trail has the change."""
    with replacing(path) as stream:
        stream.write(content)
        stream.flush()
        for key, before, after in made:
            spool.record_event("config_change", dotted(key), actor, before=before, after=after)


def _revised(
    path: Path, struct: type[msgspec.Struct], wanted: dict[Key, Any]
) -> tuple[bytes, list[Change]]:
    content = file_bytes(path) if path.exists() else b""
    made: list[Change] = []
    with naming(path):
        text = text_of(content)
        root = parse(text)
        if not isinstance(root.value, dict | None):
            Reader(path.parent).read(root, struct)  # raises, saying what the file should be
        data = root.data()
        for key, value in wanted.items():
            if not (found := _found(data, key)):
                _check_place(struct, data, key, value)
            if json.dumps(found) != json.dumps([] if value is None else [value]):
                data = changed(data, key, value)
                text = _edited(text, key, value, data, path)
                before = found[0] if found else None
                made.append(Change(key, masked(before, key), masked(value, key)))
    _check_whole(path, struct, content, text)
    return text.encode(json.detect_encoding(content)), made


def _found(data: Any, key: Key) -> list[Any]:
    """The key's value in a list of one, which is empty if the file lacks the key."""
    for part in key:
        entries: dict[Any, Any] = data if isinstance(data, dict) else {}
        if isinstance(part, int):
            entries = dict(enumerate(as_list(data)))
        if part not in entries:
            return []
        data = entries[part]
    return [data]


def _check_place(struct: type[msgspec.Struct], data: Any, key: Key, value: Any) -> None:
    """The file lacks the key: it must be a real one, and leave no gap in a list."""
    _known_type(struct, key)
    for at, index in enumerate(key):
        gap = isinstance(index, int) and index and not _found(data, (*key[:at], index - 1))
        if gap and value is not None:
            raise UsageError(f"{dotted(key[: at + 1])} is past the end of the list. Count from 0.")


def _edited(text: str, key: Key, value: Any, expected: Any, path: Path) -> str:
    """The new text is read back, so that an edit can never alter another key."""
    with suppress(YamlFault, LookupError):
        text = spliced(text, key, value)
        if (parse(text).data() or None) == parse(dumped(expected)).data():
            return text
    raise TokenOpsError(
        f"Cannot change {dotted(key)} alone in {tilde(path)}: it is shared through an anchor, "
        "or written in an unusual form. Edit the file by hand."
    )


def _check_whole(path: Path, struct: type[msgspec.Struct], content: bytes, text: str) -> None:
    """An edit may mend a bad value, but must leave a file that loads."""
    try:
        Reader(path.parent).read(parse(text), struct)
    except YamlFault as fault:
        with naming(path):  # an older fault is named by the line it has on disk
            Reader(path.parent).read(parse(text_of(content)), struct)
        raise UsageError(str(fault)) from None
