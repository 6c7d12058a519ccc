"""The sections of a project's rules that one piece of work needs."""

import os
from dataclasses import dataclass

from ...pipelines.rule_files import Project
from ...transforms.rules.selection import Work, selected
from ..private import Private
from .options import InjectOptions
from .places import Place, Scan, place_of, project_of, scan_of


@dataclass(frozen=True, slots=True)
class ChosenSection:
    place: Place
    score: float
    reasons: Private[list[str]]  # they would tell which words a file holds
    tokens: int


@dataclass(frozen=True, slots=True)
class RuleSelection(Scan):
    sections: list[ChosenSection]  # best first
    tokens: int
    over_budget: int  # sections that scored enough, but did not fit


def build(options: InjectOptions) -> RuleSelection:
    return selection(project_of(options), options, same_repo=bool(options.repo_id))


def selection(project: Project, options: InjectOptions, *, same_repo: bool) -> RuleSelection:
    files = [each.removeprefix(f"{project.root}{os.sep}") for each in options.file or ()]
    work = Work(
        files, options.tool or (), options.keyword or (), options.workflow, options.agent, same_repo
    )
    taken, left_out = selected(
        project.files, work, options.min_score, options.token_budget, options.include_global
    )
    sections = [
        ChosenSection(place_of(at, options, with_text=True), score, reasons, tokens)
        for at, score, reasons, tokens in taken
    ]
    return RuleSelection(*scan_of(project), sections, sum(s.tokens for s in sections), left_out)
