"""How you word your prompts, and the change that would save the most."""

from dataclasses import dataclass
from typing import Any

import msgspec

from ...pipelines.exchange import ExchangeRate, shown_rate
from ...pipelines.quotes import Typed, quotes_of
from ...settings.clock import Window
from ...settings.thresholds.story import BRIEF_UNDER_WORDS, CONFIRMING_FAIR_PERCENT
from ..answer import Context
from ..private import Private
from ..words import count
from .story_options import PromptsOptions

# A title, what was seen, and what to do.
WORDS = {
    "scope_directives": (
        "Say what an order covers",
        "{} gave an order with no object, so the agent had to guess its scope.",
        "Name the change, the files, and what counts as done.",
    ),
    "fewer_confirmations": (
        "Confirm less often",
        f"{{}} only said yes or go on, beyond a fair {CONFIRMING_FAIR_PERCENT}% of all.",
        "Say at the start what the agent may do without asking, and where to stop.",
    ),
    "stop_repeating": (
        "Stop retyping the same prompt",
        "{} repeated an earlier one word for word.",
        "Make it a standing rule in CLAUDE.md or AGENTS.md, or a custom command.",
    ),
    "cite_paths": (
        "Name the file",
        "{} made a short request that named no file.",
        "Give the path when you know it, so that the agent need not search.",
    ),
    "front_load": (
        "Say more in the first prompt",
        f"{{}} had under {BRIEF_UNDER_WORDS} words.",
        "Give the goal, the limits and the test together, not in instalments.",
    ),
}


@dataclass(frozen=True, slots=True)
class Quote:
    text: Private[str | None]  # its first line, or None when the transcript is gone
    times: int


@dataclass(frozen=True, slots=True)
class Length:
    words: str
    prompts: int


@dataclass(frozen=True, slots=True)
class Recommendation:
    """The savings are rules of thumb at your mean turn. They overlap, so are never added up."""

    kind: str
    title: str
    evidence: str
    action: str
    prompts: int
    quotes: list[Quote]
    turns_saved: float
    tokens_saved: int | None
    usd_saved: float | None
    hours_saved: float


@dataclass(frozen=True, slots=True)
class Prompts:
    window: Window
    session_id: str | None
    prompts: int
    sessions: int
    mean_words: float | None
    lengths: list[Length]
    vague_short: int
    acknowledgements: int
    short_questions: int
    repeated: list[Quote]
    recommendations: list[Recommendation]  # the biggest win first
    quotes_gone: int
    scratch_sessions: int  # left out
    transcripts: int  # of any agent and age
    currency: ExchangeRate
    warnings: list[str]
    demo: bool


def build(options: PromptsOptions, context: Context) -> Prompts:
    prefix = options.session_prefix()
    run = context.run.varied(
        session_prefix=prefix, include_scratch=options.include_scratch or bool(prefix)
    )
    run.keep("episode_turns", "episodes", "chosen_prompts")
    [figures], advice, evidence, repeats = (
        run[stage].collect().to_dicts()
        for stage in ("prompt_figures", "prompt_advice", "prompt_evidence", "prompt_repeats")
    )
    evidence = [row for row in evidence if any(row["kind"] == each["kind"] for each in advice)]
    quoted = msgspec.convert(evidence + repeats, list[Typed])
    texts = quotes_of(quoted)

    def quote(row: dict[str, Any]) -> Quote:
        return Quote(texts.get(row["instruction_id"]), row["times"])

    for row in advice:
        row["title"], seen, row["action"] = WORDS[row["kind"]]
        row["evidence"] = seen.format(count(row["prompts"], "prompt"))
        row["quotes"] = [quote(each) for each in evidence if each["kind"] == row["kind"]]
    currency, rate_warnings = shown_rate()
    return Prompts(
        run.window,
        prefix or None,
        **figures,
        lengths=run.rows("prompt_lengths", Length),
        repeated=list(map(quote, repeats)),
        recommendations=msgspec.convert(advice, list[Recommendation]),
        quotes_gone=len({each.instruction_id for each in quoted} - texts.keys()),
        scratch_sessions=run["left_out"].collect().item(),
        transcripts=context.files,
        currency=currency,
        warnings=context.warnings + rate_warnings,
        demo=context.demo,
    )
