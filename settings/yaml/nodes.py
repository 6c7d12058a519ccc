"""Parse YAML text into nodes, with limits, and with errors that say what to do."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from ..secrets import masked
from .tree import Node, YamlFault

MOST_VALUES = 100_000  # with aliases expanded
MOST_CHARACTERS = 10_000_000
DEEPEST = 50
NULLS = ("", "~", "null", "Null", "NULL")
_COLON = re.compile(" *:")


def parse(text: str) -> Node:
    if odd := re.search(r"(?m)^ *([^\S \r\n])[^\S\r\n]*[^\s#]", text):
        what = "a tab" if odd[1] == "\t" else "a no-break or other special space"
        raise YamlFault(_line_at(text, odd.start()), f"it is indented with {what}. Use spaces.")
    # YAML allows a tab as a separator and ruamel does not; web pages put a no-break space there.
    composer = _Composer(re.sub("\t|(?<=[:-])\xa0", " ", text))  # every offset stays the same
    try:
        return composer.document()
    except ReaderError as error:
        problem = "it holds a control character. Remove it."
        raise YamlFault(_line_at(text, error.position), problem) from None
    except MarkedYAMLError as error:
        raise _syntax_fault(error) from None
    except (ValueError, OverflowError, AssertionError):  # ruamel lets these through
        problem = "this is not valid YAML. Check its backslash escapes and any `%YAML` line."
        raise YamlFault(composer.yaml.reader.line + 1, problem) from None


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _syntax_fault(error: Any) -> YamlFault:
    problem = re.sub(r"""(['"])(?!<|.\1).+?\1""", "…", error.problem or "")
    if "escape" in problem:
        fix = "Put a value with backslashes in single quotes."
    else:
        fix = "Check the indentation, and quote a value that has any of : , * & # @ [ {"
    # An unclosed quote or bracket is noticed far below the place where it opened.
    opened = error.context_mark and "block" not in (error.context or "")
    mark = error.context_mark if opened else error.problem_mark
    return YamlFault(mark.line + 1, f"this is not valid YAML ({problem}). {fix}")


class _Composer:
    """ruamel's own composer forgets where an alias stood, and sets no limit on what it expands."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.yaml = YAML(typ="base", pure=True)
        self.stream: Iterator[Any] = self.yaml.parse(text)
        self.anchors: dict[str, Node] = {}
        self.values = self.characters = 0

    def document(self) -> Node:
        found = [self.node(e, 0) for e in self.stream if isinstance(e, events.NodeEvent)]
        filled = [node for node in found if node.value is not None]
        if len(filled) > 1:
            raise YamlFault(filled[1].line, "a second document starts here. Remove the `---`.")
        return filled[0] if filled else Node(None)

    def node(self, event: Any, depth: int) -> Node:
        node = Node(None, event.start_mark.line + 1, event.start_mark.index, event.end_mark.index)
        self.count(node, depth, node.line)
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self.anchors:
                raise YamlFault(node.line, "`*` names no anchor above it. Put a glob in quotes.")
            node.value, node.style = self.anchors[str(event.anchor)].value, "*"
            self.count(node, depth, node.line)
            return node
        if isinstance(event, events.ScalarEvent):
            node.style = event.style or ""
            node.value = None if not node.style and event.value in NULLS else _whole(event, node)
        else:
            self.collection(node, event, depth)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def collection(self, node: Node, opening: Any, depth: int) -> None:
        items: list[Node] = []
        is_mapping = isinstance(opening, events.MappingStartEvent)
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            items.append(item := self.node(event, depth + 1))
            if is_mapping and len(items) % 2 == 0 and item.start == item.end:
                colon = _COLON.match(self.text, items[-2].end)  # ruamel puts it at the next key
                item.start = item.end = colon.end() if colon else items[-2].end
        node.style = "{" if opening.flow_style else ""
        node.end = event.end_mark.index if opening.flow_style else max(i.end for i in items)
        node.value = _mapping(items) if is_mapping else items

    def count(self, node: Node, depth: int, line: int) -> None:
        self.values += 1
        self.characters += len(node.value) if isinstance(node.value, str) else 0
        if depth > DEEPEST or self.values > MOST_VALUES or self.characters > MOST_CHARACTERS:
            raise YamlFault(line, "its nesting or aliases expand to too much. Write it out flat.")
        if isinstance(node.value, dict | list):
            for item in node.value.values() if isinstance(node.value, dict) else node.value:
                self.count(item, depth + 1, line)


def _whole(event: Any, node: Node) -> str:
    """JSON writes an emoji as two escapes, which ruamel leaves as two halves."""
    try:
        return event.value.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise YamlFault(node.line, "an escape stands for half a character. Remove it.") from None


def _mapping(items: list[Node]) -> dict[str, Node]:
    own: dict[str, Node] = {}
    inherited: dict[str, Node] = {}
    for key, node in zip(items[::2], items[1::2], strict=True):
        if isinstance(key.value, dict | list):
            raise YamlFault(key.line, "a key must be a single name.")
        name, node.key, node.line = key.value or "null", key, key.line
        if name in own:
            problem = (
                f"{masked(name)} is already set on line {own[name].line}. Keep one of the two."
            )
            raise YamlFault(key.line, problem)
        if name != "<<":
            own[name] = node
            continue
        for source in node.value if isinstance(node.value, list) else [node]:
            if not isinstance(source.value, dict):
                raise YamlFault(key.line, "`<<` takes a section, or a list of sections.")
            merged = {each: replace(value, merged=True) for each, value in source.value.items()}
            inherited = merged | inherited
    return inherited | own
