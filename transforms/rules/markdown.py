"""An instruction file as a Markdown parser sees it: sections, prose, code and imports."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ...settings.thresholds.findings import BYTES_PER_TOKEN

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # `splitlines` also breaks at form feeds
CODE_SPAN = re.compile(r"`+[^`]*`+")
IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
SETTING = re.compile(r"(\w+)[ \t]*:(.*)")
GLOB = re.compile(r"""(?:\{[^{}]*\}|[^\s,"'])+""")
VERBATIM = ("fence", "code_block", "html_block", "table_open")


class Paragraph(NamedTuple):
    line: int  # from 0
    text: str
    lead: str  # the words that open its list, as in "Never:"


@dataclass(frozen=True, slots=True)
class Section:
    """From one heading to the next. Text before the first has no headings."""

    headings: tuple[str, ...]
    start: int
    body_start: int
    lines: list[str]  # with their ends
    paragraphs: list[Paragraph]

    @property
    def anchor(self) -> str:
        return "/".join(self.headings)

    @property
    def text(self) -> str:
        return "".join(self.lines).strip()

    @property
    def body(self) -> str:
        return "".join(self.lines[self.body_start - self.start :]).strip()

    @property
    def words(self) -> str:
        """What two sections must share to be the same."""
        return " ".join(self.body.split())


@dataclass(frozen=True, slots=True)
class Document:
    front: list[str] = field(default_factory=list[str])  # the front matter's lines
    sections: list[Section] = field(default_factory=list[Section])
    verbatim: frozenset[int] = frozenset()  # lines of code, HTML and tables

    def setting(self, *names: str) -> str:
        """Cursor writes `globs: *.ts`, which is not YAML, so front matter is read by line."""
        found, inside = list[str](), False
        for line in self.front[1:-1]:
            if key := SETTING.match(line):
                inside, line = key[1] in names, key[2]
            if inside:
                found.append(line.partition(" #")[0].strip().removeprefix("- "))
        return " ".join(found).strip()

    @property
    def globs(self) -> tuple[str, ...]:
        listed = self.setting("globs", "paths")
        bare = listed[1:-1] if listed.startswith("[") and listed.endswith("]") else listed
        return tuple(sorted({*GLOB.findall(bare)} - {"null"}))

    @property
    def imports(self) -> list[str]:
        """Each `@path` outside code. Most that name no file are a package or a person."""
        prose = (CODE_SPAN.sub("`", p.text) for each in self.sections for p in each.paragraphs)
        found = (path.rstrip(".,;:!?)") for text in prose for path in IMPORT.findall(text))
        return list(dict.fromkeys(path.replace("\\ ", " ") for path in found if path))


def tokens_in(text: str) -> int:
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def parse(text: str) -> Document:
    lines: list[str] = LINE.findall(text)
    front = _front_matter(lines)
    tokens = _parser().parse("\n" * len(front) + "".join(lines[len(front) :]))
    opened: list[tuple[tuple[str, ...], int, int, list[Paragraph]]] = []
    opened.append(((), len(front), len(front), []))
    above: dict[int, str] = {}
    verbatim, leads = set[int](), [""]
    for at, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type in VERBATIM:
            verbatim.update(range(start, end))
        elif token.type == "heading_open" and token.level == 0:
            level = int(token.tag[1])
            above = {n: title for n, title in above.items() if n < level}
            above[level] = " ".join(tokens[at + 1].content.split())[:200]
            opened.append((tuple(above.values()), start, end, []))
        elif token.type == "paragraph_open":
            opened[-1][3].append(Paragraph(start, tokens[at + 1].content, leads[-1]))
        elif token.type.endswith("_list_open"):
            before = tokens[at - 2].content if tokens[at - 1].type == "paragraph_close" else ""
            leads.append(before[-200:] if before.rstrip("*_").endswith(":") else leads[-1])
        elif token.type.endswith("_list_close"):
            leads.pop()
    ends = [start for _, start, *_ in opened[1:]] + [len(lines)]
    sections = [
        Section(headings, start, body_start, lines[start:end], paragraphs)
        for (headings, start, body_start, paragraphs), end in zip(opened, ends, strict=True)
    ]
    return Document(front, [each for each in sections if each.text], frozenset(verbatim))


def _front_matter(lines: list[str]) -> list[str]:
    rules = [n for n, line in enumerate(lines[:200]) if line.rstrip() == "---"]
    front = lines[: rules[1] + 1] if len(rules) > 1 and rules[0] == 0 else []
    return front if any(map(SETTING.match, front)) else []


@cache
def _parser() -> "MarkdownIt":
    """Blocks only. It loads late, as most files that `checkup` sizes need no parsing."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
