"""Read a YAML file into a Struct. An error names the file, line, key and what is allowed."""

import json
import stat
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import DecodeError, Struct, msgpack

from .. import schema
from ..errors import TokenOpsError
from ..files import write_file
from ..paths import data_dir, tilde
from ..schema import Key, dotted
from .tree import Node, YamlFault

LARGEST_BYTES = 1 << 20
TREE = "cache/config-tree"
SHAPES: dict[type, str] = {dict: "a section", list: "a list"}
T = TypeVar("T", bound=Struct)


class Decoded(Struct, Generic[T]):
    value: T
    unknown: dict[Key, Node]


def read_yaml(path: Path, struct: type[T]) -> T:
    """Unknown keys are passed over, unless the Struct has `forbid_unknown_fields`."""
    return decode_yaml(file_bytes(path), path, struct).value


def file_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise TokenOpsError(f"{tilde(path)} is not a regular file. Name a YAML file.")
        if status.st_size > LARGEST_BYTES:
            raise TokenOpsError(f"{tilde(path)} is over 1 MB. Check that it is the file you meant.")
        return path.read_bytes()
    except OSError as error:
        raise TokenOpsError(f"Cannot read {tilde(path)}: {error.strerror}.") from None


def decode_yaml(content: bytes, path: Path, struct: type[T]) -> Decoded[T]:
    reader = Reader(path.parent)
    with naming(path):
        return Decoded(reader.read(_kept(content) or _parsed(content), struct), reader.unknown)


def as_written(path: Path) -> Any:
    """Plain data, unchecked, so that an edit can mend a bad value. None for no file."""
    return _parsed(file_bytes(path)).data() if path.exists() else None


def keep_tree(content: bytes) -> None:
    """Spare later commands the parser, which takes longer to load than the tree does."""
    if not _kept(content):
        write_file(data_dir() / TREE, msgpack.encode((content, _parsed(content))))


def _kept(content: bytes) -> Node | None:
    with suppress(TokenOpsError, DecodeError, ValueError):
        source, tree = msgpack.decode(file_bytes(data_dir() / TREE), type=tuple[bytes, Node])
        return tree if source == content else None
    return None


def _parsed(content: bytes) -> Node:
    from .nodes import parse

    return parse(text_of(content))


def text_of(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))  # YAML has JSON's rule for this
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise YamlFault(line, "this is not UTF-8. Save the file as UTF-8.") from None


@contextmanager
def naming(path: Path) -> Generator[None]:
    try:
        yield
    except YamlFault as fault:
        raise TokenOpsError(f"{tilde(path)}, line {fault.line}: {fault}") from None


class Reader:
    """Walks nodes and annotations together. An empty value means the default."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unknown: dict[Key, Node] = {}

    def read(self, node: Node, hint: Any, key: Key = ()) -> Any:
        if item := schema.item_type(hint):
            if not isinstance(node.value, list):  # one value stands for a list of one
                return [self.read(node, item, key)]
            items = [(i, each) for i, each in enumerate(node.value) if each.value is not None]
            return [self.read(each, item, (*key, i)) for i, each in items]
        if schema.is_section(hint) and isinstance(node.value, dict | None):
            return self.section(node, node.value or {}, hint, key)
        if isinstance(node.value, str) and not schema.is_section(hint):
            try:
                return schema.scalar(node.value, hint, self.folder)
            except ValueError as error:
                raise YamlFault(node.line, f"{_named(key)} {error}") from None
        found = SHAPES.get(type(node.value), "a single value")
        cramped = isinstance(node.value, str) and ":" in node.value
        tip = ", with a space after the colon" if cramped else ""
        raise YamlFault(node.line, f"{_named(key)} is {found}. Give {schema.allowed(hint)}{tip}.")

    def section(self, node: Node, entries: dict[str, Node], hint: Any, key: Key) -> Any:
        kind, values = schema.bare(hint), {}
        for name, entry in entries.items():
            if not (inner := schema.type_at(hint, [name])):
                if schema.is_struct(kind) and kind.__struct_config__.forbid_unknown_fields:
                    problem = f"is not a key. Use {', '.join(schema.named_keys(kind))}."
                    raise YamlFault(entry.line, f"{dotted((*key, name))} {problem}")
                self.unknown[*key, name] = entry
            elif entry.value not in (None, ""):
                values[name] = self.read(entry, inner, (*key, name))
        return _struct(kind, values, node.line, key) if schema.is_struct(kind) else values


def _struct(kind: Any, values: dict[str, Any], line: int, key: Key) -> Any:
    fields = schema.fields(kind)
    for name, field in fields.items():
        if field.required and name not in values:
            problem = f"is missing. Give {schema.allowed(field.type)}."
            raise YamlFault(line, f"{dotted((*key, name))} {problem}")
    try:
        return kind(**{fields[name].name: value for name, value in values.items()})
    except ValueError as error:  # a rule between keys, from `__post_init__`
        raise YamlFault(line, f"{_named(key)}: {error}") from None


def _named(key: Key) -> str:
    return dotted(key) or "the file"
