"""What each instruction file would be without its repeats, and the rewrite that makes it so."""

from dataclasses import dataclass, field
from pathlib import Path

from ...pipelines.rule_files import Project
from ...pipelines.rule_rewrites import Rewrite, rewrite_of
from ...transforms.rules.compression import Reason, compressed
from ...transforms.rules.files import RuleFile
from ...transforms.rules.markdown import tokens_in
from ..private import Private
from .options import CompressOptions
from .places import Scan, project_of, scan_of, source_id


@dataclass(frozen=True, slots=True)
class DroppedSection:
    anchor: Private[str]
    line: int
    reason: Reason
    like_line: int


@dataclass(frozen=True, slots=True)
class CompressedFile:
    source_id: Private[str]
    tokens_before: int
    tokens_after: int
    quality: float  # the share left
    changed: bool
    accepted: bool
    dropped: list[DroppedSection]
    body: Private[str | None]  # with --emit-body


@dataclass(frozen=True, slots=True)
class RuleCompression(Scan):
    files: list[CompressedFile]
    tokens_saved: int  # in the accepted files
    written: Private[list[str]] = field(default_factory=list[str])


def build(options: CompressOptions) -> RuleCompression:
    return _result(project_of(options), options)


def planned(options: CompressOptions) -> tuple[RuleCompression, list[Rewrite]]:
    """Nothing is written yet."""
    result = _result(project := project_of(options), options)
    rewrites = [
        rewrite_of(Path(file.real_path), file.path, options.similarity)
        for file, each in zip(_prose(project), result.files, strict=True)
        if each.accepted and each.changed
    ]
    return result, [each for each in rewrites if each.after != each.before]


def _prose(project: Project) -> list[RuleFile]:
    return [each for each in project.files if each.reach.scope != "tool"]


def _result(project: Project, options: CompressOptions) -> RuleCompression:
    files = [_file(each, options) for each in _prose(project)]
    saved = sum(each.tokens_before - each.tokens_after for each in files if each.accepted)
    return RuleCompression(*scan_of(project), files, saved)


def _file(file: RuleFile, options: CompressOptions) -> CompressedFile:
    text, dropped = compressed(file.document, options.similarity)
    before, after = tokens_in(file.text), tokens_in(text)
    quality = len(text.encode()) / len(file.text.encode()) if file.text else 1.0
    return CompressedFile(
        source_id(file, options),
        before,
        after,
        quality,
        text != file.text,
        quality >= options.quality_floor,
        [DroppedSection(at.anchor, at.start + 1, why, like.start + 1) for at, why, like in dropped],
        text if options.emit_body else None,
    )
