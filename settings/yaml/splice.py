"""Change one key in YAML text. Only that key's characters are touched, and no comment is lost.

Loading and dumping, even in ruamel's round-trip mode, would reindent and requote the whole file.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML

from ..schema import Key
from .nodes import parse
from .tree import Node

UNWRAPPED = 1 << 20


def dumped(data: Any, *, flow: bool = False, step: int = 2, quote: str | None = None) -> str:
    yaml, out = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = flow, UNWRAPPED
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.default_style = quote
    yaml.indent(mapping=step, sequence=step + 2, offset=step)
    yaml.dump(data, out)
    return out.getvalue().rstrip("\n")


def inline(value: Any, quote: str | None = None) -> str:
    """A value on one line, in a form that is also valid between brackets."""
    if isinstance(value, dict | list):
        return dumped(value, flow=True)
    return dumped([value], flow=True, quote=quote)[1:-1]


def as_list(data: Any) -> list[Any]:
    return data if isinstance(data, list) else [] if data is None else [data]


def changed(data: Any, key: Key, value: Any) -> Any:
    """A copy of plain data with one value set, or removed if it is None.

    A section that this leaves empty goes too. An index at the end of a list adds an item.
    """
    if not key:
        return value
    name = key[0]
    if isinstance(name, int):
        items = as_list(data)
        item = changed(items[name] if name < len(items) else None, key[1:], value)
        return [*items[:name], *([] if item is None else [item]), *items[name + 1 :]] or None
    entries: dict[str, Any] = dict(data) if isinstance(data, dict) else {}
    entries[name] = changed(entries.get(name), key[1:], value)
    if entries[name] is None:
        del entries[name]
    return entries or None


def spliced(text: str, key: Key, value: Any) -> str:
    """The text, with the change that `changed` makes to its data."""
    edit, parent = _Edit(text), parse(text)
    if parent.value is None:
        return edit.line_added(len(text), 0, dumped(changed(None, key, value)))
    edit.step = _step(edit, parent)
    while True:
        name, key = key[0], key[1:]
        child = _child(parent, name)
        new = changed(child and child.data(), key, value)
        if child is None or child.merged:
            return text if new is None else edit.added(parent, name, new)
        if new is None:
            return edit.removed(parent, child)
        holds_key = key and isinstance(child.value, list if isinstance(key[0], int) else dict)
        if not holds_key or child.style == "*":
            return edit.replaced(parent, child, new)
        parent = child


def _child(parent: Node, name: str | int) -> Node | None:
    if isinstance(parent.value, dict):
        return parent.value.get(str(name))
    return dict[str | int, Node](enumerate(_children(parent))).get(name)


def _children(node: Node) -> list[Node]:
    """Those that are written out inside it."""
    if node.style == "*" or not isinstance(node.value, dict | list):
        return []
    items = node.value.values() if isinstance(node.value, dict) else node.value
    return [item for item in items if not item.merged]


def _scalars(node: Node) -> Iterator[Node]:
    if node.key:
        yield node.key
    if isinstance(node.value, str):
        yield node
    for child in _children(node):
        yield from _scalars(child)


def _step(edit: "_Edit", root: Node) -> int:
    """How far this file indents a section."""
    for section in _children(root):
        for child in _children(section):
            if section.key and child.key and not section.style:
                return edit.column(child.key.start) - edit.column(section.key.start)
    return 2


class _Edit:
    def __init__(self, text: str) -> None:
        self.text, self.step = text, 2
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def added(self, parent: Node, name: str | int, value: Any) -> str:
        entry = [value] if isinstance(name, int) else {name: value}
        siblings = _children(parent)
        if parent.style == "{":
            at = siblings[-1].end if siblings else self.trimmed(parent.end - 1)
            comma = "" if self.text[at - 1] in "{[," else ", "
            new = inline(value) if isinstance(name, int) else inline(entry)[1:-1]
            return self.text[:at] + comma + new + self.text[at:]
        head = self.head(siblings[-1]) if siblings else self.text.index("<<", parent.start)
        return self.line_added(self.line_end(parent.end), self.column(head), self.block(entry))

    def replaced(self, parent: Node, node: Node, value: Any) -> str:
        nests = isinstance(value, dict | list)
        was_block = node.style in ("|", ">") or (not node.style and bool(_children(node)))
        if "{" in (parent.style, node.style) or not (nests or was_block):
            quote = node.style if node.style in ("'", '"') and isinstance(value, str) else None
            gap = " " * (node.start == node.end)
            return self.rewritten(node, node.start, node.end, gap + inline(value, quote))
        head = self.head(node)
        if node.key:
            block = self.text[head : node.key.end] + self.block({"_": value})[1:]
        else:
            block = self.block([value])
        return self.rewritten(node, head, self.trimmed(node.end), block)

    def removed(self, parent: Node, node: Node) -> str:
        start = self.head(node) if node.key or not parent.style else node.start
        end = self.trimmed(node.end)
        if parent.style == "{":
            if comma := re.compile(r"\s*, *").match(self.text, end):
                end = comma.end()
            elif self.text[:start].rstrip(" ").endswith(","):
                start = self.text.rindex(",", 0, start)
        line, stop = start - self.column(start), self.line_end(end)
        left = self.text[line:start].strip()
        if left == "-" and self.text[end:stop].strip() == "":  # the next key moves up to the dash
            end = stop + len(self.text[stop:]) - len(self.text[stop:].lstrip())
        if left or self.text[end:stop].strip()[:1] not in ("", "#"):
            return self.rewritten(node, start, end, "")
        comments = self.comments(node, line, stop, self.column(start))
        if not comments and stop == len(self.text):  # the file had no final line break
            return self.text[:line].removesuffix(self.newline)
        after = re.sub(r"\A\r?\n", "", self.text[stop:]) if not comments else self.text[stop:]
        return self.text[:line] + self.newline.join(comments) + after

    def rewritten(self, node: Node, start: int, end: int, new: str) -> str:
        """Comments from inside what is replaced move to the lines above it."""
        line = start - self.column(start)
        margin = len(self.text[line:start]) - len(self.text[line:start].lstrip())
        above = "".join(c + self.newline for c in self.comments(node, start, end, margin))
        first, *rest = new.split("\n")
        stop = self.line_end(end) if rest else end  # a comment beside it stays on the first line
        below = "".join(self.newline + " " * self.column(start) + each for each in rest)
        body = self.text[line:start] + first + self.text[end:stop] + below
        return self.text[:line] + above + body + self.text[stop:]

    def line_added(self, at: int, column: int, block: str) -> str:
        lines = self.newline.join(" " * column + line for line in block.split("\n"))
        if self.column(at):
            return self.text[:at] + self.newline + lines + self.text[at:]
        return self.text[:at] + lines + self.newline + self.text[at:]

    def block(self, entry: Any) -> str:
        text = dumped(entry, step=self.step)
        return re.sub(f"(?m)^ {{{self.step}}}", "", text) if isinstance(entry, list) else text

    def comments(self, node: Node, start: int, end: int, column: int) -> list[str]:
        outside = list(self.text[start:end])
        for scalar in _scalars(node):
            first = self.line_end(scalar.start + 1) if scalar.style in ("|", ">") else scalar.start
            for offset in range(max(first, start), min(scalar.end, end)):
                outside[offset - start] = "\n"
        return [" " * column + found for found in re.findall(r"#[^\r\n]*", "".join(outside))]

    def head(self, node: Node) -> int:
        """Where an entry's key is, or an item's dash."""
        if node.key:
            return node.key.start
        dashes = re.finditer(r"(?m)^ *-(?=\s|$)", self.text[: node.start])
        return [dash.end() - 1 for dash in dashes][-1]

    def column(self, offset: int) -> int:
        return offset - self.text.rfind("\n", 0, offset) - 1

    def trimmed(self, end: int) -> int:
        return len(self.text[:end].rstrip())

    def line_end(self, end: int) -> int:
        """Just before the break of the line that holds the last character up to `end`."""
        found = re.compile(r"\r?\n").search(self.text, self.trimmed(end))
        return found.start() if found else len(self.text)
