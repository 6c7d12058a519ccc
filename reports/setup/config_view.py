"""YAML that still loads when redirected to a file: notes are comments, and long values fold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType
from rich.text import Text

from ...settings.paths import tilde
from ...settings.yaml.nodes import parse
from ...settings.yaml.splice import dumped, inline
from ..views.parts import note
from .config import Settings


def view(result: Settings) -> Iterator[RenderableType]:
    yield Comment(tilde(result.path) + ("" if result.exists else " (not created yet)"))
    for key, variable in result.environment.items():
        yield Comment(f"{key} comes from {variable}")
    yield Document(dumped(_brief(result.config)))
    if result.unknown_keys:
        yield ""
        yield Comment("Unknown keys, kept in the file but not used:")
    for each in result.unknown_keys:
        hint = f" (did you mean {each.did_you_mean}?)" if each.did_you_mean else ""
        yield Comment(f"line {each.line}, {each.key}: {inline(each.value)}{hint}")


def _brief(value: Any, listed: bool = False) -> Any:
    """With `~` for the home folder, and without the keys that a list's item leaves unset."""
    match value:
        case dict():
            return {k: _brief(v, listed) for k, v in value.items() if v is not None or not listed}
        case list():
            return [_brief(item, True) for item in value]
        case _:
            return tilde(value) if isinstance(value, str) else value


@dataclass(frozen=True, slots=True)
class Comment:
    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in note(self.text).wrap(console, max(options.max_width - 2, 1)):
            yield note(f"# {line.plain.rstrip()}")


@dataclass(frozen=True, slots=True)
class Document:
    yaml: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in self.yaml.split("\n"):
            text = Text(_folded(line, options.max_width))
            text.highlight_regex(r"\A[ -]*[\w-]+:", "cyan")
            yield text


def _folded(line: str, width: int) -> str:
    """Only inside double quotes can a value go on after a backslash, with no space added."""
    parts = re.fullmatch(r"( *(?:- )?)([\w-]+: |)(.+)", line)
    if not parts or cell_len(line) <= width:
        return line
    lines = [parts[1] + parts[2]]
    for piece in re.findall(r"\\.|.", inline(parse(parts[3]).value, quote='"')):
        if cell_len(lines[-1] + piece) >= width:
            lines.append(" " * (len(parts[1]) + 2) + "\\" * (piece == " "))
        lines[-1] += piece
    return "\\\n".join(lines)
