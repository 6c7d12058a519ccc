"""Words for the findings' figures."""

from collections.abc import Callable
from typing import Literal

import msgspec
import polars as pl

from ..pipelines.exchange import DOLLARS, ExchangeRate
from .budgets.words import budget_words
from .coach.words import COACH_WORDS
from .finding_words import Figures, Words
from .plans.advise_words import advice_words
from .plans.switch_words import followed
from .plans.window_words import GLANCE_WORDS
from .spend.anomaly_words import unusual_day
from .spend.waste_words import waste_words
from .vendors.words import fault_words
from .words import count, tokens


class Finding(msgspec.Struct, frozen=True):
    id: str
    kind: str
    level: Literal["warn", "notice", "info"]
    title: str
    evidence: str
    action: str
    command: str | None  # None when there is nothing to run, or the fix is already in place
    figures: Figures


def _guard(name: str, figures: Figures, advice: str) -> tuple[str, str | None]:
    if figures["installed"]:
        return f"The {name.replace('-', ' ')} is already installed.", None
    return advice, f"tokenops hooks install --{name}"


def _rereads(f: Figures) -> Words:
    return Words(
        f"Agents re-read {count(f['files'], 'unchanged file')}",
        f"{count(f['rereads'], 'full re-read')} in {count(f['sessions'], 'session')} put about "
        f"{tokens(f['tokens'])} tokens into contexts that already held them",
        *_guard("read-guard", f, "The read guard stops a read that the context already holds."),
    )


def _instruction_files(f: Figures) -> Words:
    share = f"{f['share_percent']:.1f}%" if f["share_percent"] >= 0.05 else "under 0.1%"
    return Words(
        f"Instruction files are {share} of all input",
        f"{count(f['files'], 'file')} sent again with every turn came to about "
        f"{tokens(f['tokens'])} tokens; the largest holds {tokens(f['largest_tokens'])}",
        "Keep only what every turn needs, and link to the rest.",
        "tokenops rules analyze",
    )


def _flagship_lookups(f: Figures) -> Words:
    return Words(
        f"{f['share_percent']:.0f}% of lookups ran on a flagship model",
        f"{f['on_flagship']:,} of {f['lookups']:,} prompts like “show me…” or “list…”, "
        f"most often on {f['model']}",
        *_guard("route-guard", f, "A smaller model answers these as well; switch with /model."),
    )


WORDS: dict[str, Callable[[Figures], tuple[str, str, str, str | None]]] = {
    "rereads": _rereads,
    "instruction-files": _instruction_files,
    "flagship-lookups": _flagship_lookups,
    "plan-followed": followed,
    **GLANCE_WORDS,
    "anomaly": unusual_day,
    "plan-advice": advice_words,
    "budget": budget_words,
    "stale-readings": fault_words,
    "waste": waste_words,
    **COACH_WORDS,
}


def worded(findings: pl.LazyFrame, rate: ExchangeRate = DOLLARS) -> list[Finding]:
    """Words get the `rate` among their figures."""
    found: list[Finding] = []
    for id_, kind, level, encoded in findings.collect().iter_rows():
        figures = msgspec.json.decode(encoded)
        found.append(Finding(id_, kind, level, *WORDS[kind](figures | {"rate": rate}), figures))
    return found
