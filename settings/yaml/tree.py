"""YAML as a tree that knows where each value sits in the text.

A scalar stays text until the schema says what it is, so `no` and `007` can be names.
"""

import json
import re
from typing import Any

from msgspec import Struct


class YamlFault(Exception):
    """What is wrong, and on which line. It never quotes a value that may be a secret."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Node(Struct):
    value: "str | list[Node] | dict[str, Node] | None"
    line: int = 1
    start: int = 0  # offsets into the text
    end: int = 0
    style: str = ""  # a quote, `|`, `>`, `{` for brackets of either kind, or `*` for an alias
    key: "Node | None" = None
    merged: bool = False  # it came through `<<`

    def data(self) -> Any:
        """Plain dicts and lists. Only JSON's spellings of numbers and booleans are not text."""
        match self.value:
            case dict():
                return {name: node.data() for name, node in self.value.items()}
            case list():
                return [node.data() for node in self.value]
            case str(text) if re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?", text):
                return text if self.style not in ("", "*") else json.loads(text)
            case _:
                return self.value
