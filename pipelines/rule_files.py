"""Find and read a project's instruction files, and what they import. Every size is bounded."""

import codecs
import json
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..settings.paths import tilde
from ..transforms.rules.files import Reach, RuleFile, Scope
from ..transforms.rules.markdown import Document, Section, parse

MOST_HOPS = 5
LARGEST_BYTES = 256 << 10
MOST_BYTES = 2 << 20
MOST_FILES = 1000
MOST_ENTRIES = 300_000
MOST_WARNINGS = 10
NAMES = {"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
AGENT_FOLDERS = (".claude", ".cursor")
SKIPPED = {"node_modules", "vendor", "Library", "venv", "site-packages", "__pycache__"}
MARKDOWN = (".md", ".mdc", ".markdown", ".cursorrules")
TOOL_FILES = (".mcp.json", ".mcp.yaml", ".mcp.yml")


@dataclass(slots=True)
class Project:
    root: Path | None
    files: list[RuleFile] = field(default_factory=list[RuleFile])
    warnings: list[str] = field(default_factory=list[str])


def codec_of(content: bytes) -> str:
    """One that leaves a byte order mark in the text, so that writing it back changes nothing."""
    marks = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
    return marks.get(content[:2]) or json.detect_encoding(content).removesuffix("-sig")


def text_of(path: str | Path) -> str | None:
    """With LF line ends. None for what is too large, or no regular file: a pipe would block."""
    if not os.path.isfile(path) or os.path.getsize(path) > LARGEST_BYTES:
        return None
    content = Path(path).read_bytes()
    text = content.decode(codec_of(content), "replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def imported(file: Path, document: Document) -> list[Path]:
    """A relative import starts at the file that names it."""
    names = (name for name in document.imports if "\0" not in name)
    return [file.parent / (os.path.expanduser(n) if n[:2] == "~/" else n) for n in names]


def read_project(root: Path) -> Project:
    project, seen, left_out, size = Project(root), set[Path](), list[str](), 0
    found = sorted(_walk(root, project.warnings), key=lambda each: (each.is_symlink(), each))
    waiting: deque[tuple[Path, RuleFile | None, int]] = deque((each, None, 0) for each in found)
    while waiting:
        path, parent, hops = waiting.popleft()
        if (real := Path(os.path.realpath(path))) in seen:  # a cycle, or a link to a file read
            continue
        if len(project.files) >= MOST_FILES or size >= MOST_BYTES:
            project.warnings.append("There are too many instruction files. Give a narrower --root.")
            break
        seen.add(real)
        try:
            file = _read(root, real if parent else path, real, parent, hops)
        except OSError as error:
            file = f"cannot be read: {error.strerror}"
        if isinstance(file, RuleFile):
            project.files.append(file)
            size += len(file.text)
            waiting += ((each, file, hops + 1) for each in imported(real, file.document))
        elif os.path.isfile(real) or real.name.endswith(MARKDOWN):  # else a package or a person
            left_out.append(f"{tilde(real)} {file}.")
    project.warnings += left_out[:MOST_WARNINGS]
    if len(left_out) > MOST_WARNINGS:
        project.warnings.append(f"{len(left_out) - MOST_WARNINGS:,} more files are left out.")
    project.files.sort(key=lambda each: each.path)
    return project


def _read(root: Path, path: Path, real: Path, parent: RuleFile | None, hops: int) -> RuleFile | str:
    """The file, or why its text is left out. A link or an import must not open a way to secrets."""
    if not real.is_relative_to(root):
        return "is outside the root, so its text is left out"
    if not os.path.isfile(real):
        return "is imported or linked, but is no file"
    is_tool = real.name.endswith(TOOL_FILES)
    if not (is_tool and real == path and not parent) and not real.name.endswith(MARKDOWN):
        return "is not Markdown, so its text is left out"
    if hops > MOST_HOPS:
        return f"is over {MOST_HOPS} imports deep, which no agent follows"
    if (text := text_of(real)) is None:
        return f"is over {LARGEST_BYTES >> 10} KB, so its text is left out"
    name = path.relative_to(root).as_posix().encode(errors="replace").decode()
    document = Document([], [Section((), 0, 0, [text], [])]) if is_tool else parse(text)
    reach = parent.reach if parent else _reach(PurePosixPath(name), document)
    return RuleFile(name, str(real), text, document, reach, parent and parent.path)


def _reach(path: PurePosixPath, document: Document) -> Reach:
    parts = path.parent.parts
    own = next((n for n, part in enumerate(parts) if part in AGENT_FOLDERS), len(parts))
    folder = "/".join(parts[:-2] if parts[-2:] == ("docs", "conventions") else parts[:own])
    if path.name.endswith(TOOL_FILES):
        return Reach("tool", folder)
    if document.setting("alwaysApply").strip("\"'").lower() == "true":
        return Reach("repo" if folder else "global", folder)
    scope: Scope = "file-glob" if document.globs or ".cursor" in parts else "repo"
    return Reach(scope, folder, document.globs)


def _walk(root: Path, warnings: list[str]) -> Iterator[Path]:
    """Nearest folders first, and through no link to a folder."""
    waiting, left = deque([root]), MOST_ENTRIES
    while waiting:
        folder = waiting.popleft()
        parts = folder.relative_to(root).parts
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if (left := left - 1) < 0:
                        warnings.append("The tree was too large to finish. Give a narrower --root.")
                        return
                    if entry.is_dir(follow_symlinks=False):
                        if _is_searched(parts, entry.name):
                            waiting.append(folder / entry.name)
                    elif _holds_rules(parts, entry.name):
                        yield folder / entry.name
        except OSError as error:
            warnings.append(f"{tilde(folder)} cannot be read: {error.strerror}.")


def _is_searched(parts: tuple[str, ...], name: str) -> bool:
    if parts and parts[-1] in AGENT_FOLDERS:  # the rest is sessions, worktrees and plugins
        return name == "rules"
    return name in AGENT_FOLDERS or not (name.startswith(".") or name in SKIPPED)


def _holds_rules(parts: tuple[str, ...], name: str) -> bool:
    if name in NAMES or name == ".cursorrules":
        return True
    if name.endswith(TOOL_FILES):
        return not name.startswith(".")  # `.mcp.json` starts servers, and can hold their keys
    in_rules = any(each in parts[:-1] for each in AGENT_FOLDERS)
    return name.endswith(MARKDOWN) and (in_rules or parts[-2:] == ("docs", "conventions"))
