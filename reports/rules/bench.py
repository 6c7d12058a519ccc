"""Profiles of rule selection, set against scenarios."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from ...pipelines.rule_files import Project, read_project
from ...settings.errors import UsageError
from ...settings.paths import tilde
from ...settings.yaml.files import read_yaml
from ...transforms.rules.returns import Count, Exposure
from .options import InjectOptions, ProjectOptions
from .selection import selection


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    root: Path | None = None
    repo_id: str | None = None
    min_score: Annotated[float, Meta(ge=0)] = 1.0
    token_budget: Count = 0
    include_global: bool = True


class Scenario(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    repo_id: str | None = None
    workflow: str | None = None
    agent: str | None = None
    files: list[str] = []
    tools: list[str] = []
    keywords: list[str] = []
    exposure: Exposure = Exposure()


class Spec(Struct, frozen=True, forbid_unknown_fields=True):
    profiles: list[Profile] = []
    scenarios: list[Scenario] = []


@dataclass(frozen=True, slots=True)
class Trial:
    profile: str
    sections: int
    cost_tokens: int
    saved_tokens: int
    roi: float


@dataclass(frozen=True, slots=True)
class Ranking:
    scenario: str
    winner: str
    profiles: list[Trial]  # best first


@dataclass(frozen=True, slots=True)
class RuleBench:
    scenarios: list[Ranking]
    warnings: list[str]
    estimate: bool = True


def benched(path: Path, defaults: ProjectOptions) -> RuleBench:
    spec = read_yaml(path, Spec)
    if not (spec.profiles and spec.scenarios):
        raise UsageError(f"{tilde(path)} needs at least one of profiles and one of scenarios.")
    read = cache(read_project)
    projects = [read(_root(each, defaults)) for each in spec.profiles]
    rankings: list[Ranking] = []
    for scenario in spec.scenarios:
        trials = [
            _trial(profile, project, scenario, defaults)
            for profile, project in zip(spec.profiles, projects, strict=True)
        ]
        trials.sort(key=lambda each: (-each.roi, each.profile))
        rankings.append(Ranking(scenario.name, trials[0].profile, trials))
    return RuleBench(rankings, [*dict.fromkeys(w for each in projects for w in each.warnings)])


def _root(profile: Profile, defaults: ProjectOptions) -> Path:
    root = profile.root or defaults.folder()
    if not root or not root.is_dir():
        raise UsageError(f"The profile {profile.name} needs a root that is a folder.")
    return root.resolve()


def _trial(
    profile: Profile, project: Project, scenario: Scenario, defaults: ProjectOptions
) -> Trial:
    options = InjectOptions(
        file=scenario.files,
        tool=scenario.tools,
        keyword=scenario.keywords,
        workflow=scenario.workflow,
        agent=scenario.agent,
        token_budget=profile.token_budget,
        min_score=profile.min_score,
        include_global=profile.include_global,
    )
    repo_id = profile.repo_id or defaults.repo_id
    chosen = selection(project, options, same_repo=bool(repo_id) and repo_id == scenario.repo_id)
    exposure, tokens = scenario.exposure, chosen.tokens
    figures = exposure.cost(tokens), exposure.saved(), exposure.roi(tokens)
    return Trial(profile.name, len(chosen.sections), *figures)
