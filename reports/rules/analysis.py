"""How large each instruction file is, and what sending it with every turn cost."""

from dataclasses import dataclass
from hashlib import sha256

import polars as pl

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.runner import Run
from ...settings.clock import Window
from ...settings.errors import UsageError
from ...settings.paths import tilde
from ...transforms.rules.files import RuleFile, identical_sections
from ...transforms.rules.markdown import Section, tokens_in
from ..answer import Context
from ..private import Private
from .options import AnalyzeOptions
from .places import Place, Scan, place_of, project_of, scan_of, source_id

LARGEST_SECTIONS = 5
PROVIDERS = ("anthropic", "gemini", "openai")  # and any other that a turn names


@dataclass(frozen=True, slots=True)
class Cost:
    path: Private[str]
    tokens: int
    harnesses: list[str]
    turns: int
    carried_tokens: int
    share_percent: float  # of all input
    api_equivalent_usd: float | None
    unpriced_turns: int


@dataclass(frozen=True, slots=True)
class SectionSize:
    anchor: Private[str]
    line: int
    tokens: int
    tokens_per_1000_characters: float


@dataclass(frozen=True, slots=True)
class FileSize:
    source_id: Private[str]
    scope: str
    globs: Private[list[str]]
    imported_by: Private[str | None]
    tokens: int
    characters: int
    sections: int
    sha256: str
    largest_sections: list[SectionSize]
    cost: Cost | None  # None when no turn is known to have carried it


@dataclass(frozen=True, slots=True)
class Repeat:
    tokens: int  # of one copy
    places: list[Place]


@dataclass(frozen=True, slots=True)
class RuleAnalysis(Scan):
    window: Window
    files: list[FileSize]  # dearest first
    elsewhere: list[Cost]  # every other file that an agent loaded
    identical_sections: list[Repeat]
    currency: ExchangeRate
    demo: bool


def build(options: AnalyzeOptions, context: Context) -> RuleAnalysis:
    project, run = project_of(options), context.run
    if options.provider:
        run = _of_provider(run, options.provider)
    run.keep("instruction_carriage")
    costs = {each.path: each for each in run.rows("instruction_costs", Cost)}
    files = [_size(each, costs.pop(tilde(each.real_path), None), options) for each in project.files]
    repeats = [
        Repeat(tokens_in(group[0].section.body), [place_of(each, options) for each in group])
        for group in identical_sections(project.files)
    ]
    currency, rate_warnings = shown_rate()
    project.warnings += context.warnings + rate_warnings
    return RuleAnalysis(
        *scan_of(project),
        run.window,
        sorted(files, key=lambda each: (-_worth(each.cost), -each.tokens)),
        sorted(costs.values(), key=_worth, reverse=True),
        sorted(repeats, key=lambda each: -each.tokens * len(each.places)),
        currency,
        context.demo,
    )


def _of_provider(run: Run, provider: str) -> Run:
    priced = run["priced_turns"]
    known = sorted({*PROVIDERS, *priced.select("provider").unique().collect()["provider"]})
    if provider.lower() not in known:
        raise UsageError(f"--provider is {provider!r}. Give one of: {', '.join(known)}.")
    turns = priced.filter(pl.col("provider") == provider.lower())
    return run.varied(turns=turns, priced_turns=turns)


def _worth(cost: Cost | None) -> float:
    return (cost and cost.api_equivalent_usd) or 0


def _section_size(section: Section) -> SectionSize:
    tokens = tokens_in(section.text)
    density = round(1000 * tokens / len(section.text), 1)
    return SectionSize(section.anchor, section.start + 1, tokens, density)


def _size(file: RuleFile, cost: Cost | None, options: AnalyzeOptions) -> FileSize:
    sections = [_section_size(each) for each in file.document.sections]
    return FileSize(
        source_id(file, options),
        file.reach.scope,
        list(file.reach.globs),
        file.imported_by,
        tokens_in(file.text),
        len(file.text),
        len(sections),
        sha256(file.text.encode()).hexdigest(),
        sorted(sections, key=lambda each: -each.tokens)[:LARGEST_SECTIONS],
        cost,
    )
