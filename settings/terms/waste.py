"""The figures of `spend waste`."""

from functools import partial

from ..sections.context_limits import DEFAULT_LIMITS, FEWEST_GROWTH_TURNS, LATE_COMPACTION_TURNS
from ..thresholds.waste import CLASSES, LEAST_PEAK_PERCENT, OVER_AFTER_HOURS, SIZING_DAYS
from .base import Term

term = partial(Term, area="waste", where=("spend waste",))


def _class(key: str, name: str, *aliases: str, short: str, what: str, how: str) -> Term:
    about = CLASSES[key]
    spellings = (about.label, key, *aliases)
    return term(name=name, aliases=spellings, short=short, what=what, how=how, read=about.advice)


def _defaults(limit: str) -> str:
    return ", ".join(
        f"{rule.workflow_prefix.rstrip(':') or 'any other'} {getattr(rule, limit):,}"
        for rule in DEFAULT_LIMITS
        if getattr(rule, limit)
    )


TERMS = (
    term(
        name="avoidable",
        aliases=("waste", "avoidable usage", "used", "class"),
        short="The part of what was used that falls in one of six classes of waste.",
        what="Tokens that the same work could have done without, and their value at API prices.",
        how="A token goes to the first class that claims it, and is worth its share of its "
        "turn's value. Rebuilds and over-tiered turns are worth only the difference in price.",
        read="An estimate of where to look. On a flat-rate plan it is allowance, not money.",
    ),
    _class(
        "redundant_rereads",
        "re-reads",
        short="Files read in full again while the context still held them.",
        what="A second full read of an unchanged file by the same agent.",
        how="The result's size in tokens, once, on the turn that received it. An edit, a shell "
        "command that may write or a compaction in between makes it a first read.",
    ),
    _class(
        "cache_miss_rebuilds",
        "cache-miss",
        short="Context that was written to the prompt cache a second time.",
        what="A turn that wrote again over half of what the same agent's last turn had cached, "
        "on the same model and with no compaction between them.",
        how="The tokens written again, at the price of a cache write less that of a cache read.",
    ),
    _class(
        "over_tiered_model",
        "over-tiered",
        short="Turns that kept a model after a cheaper one was advised.",
        what="The main agent's turns on that model and kind of work, for the rest of the session.",
        how="Their value less their value on the advised model. Not measured without advice.",
    ),
    _class(
        "retry_loops",
        "retry-loops",
        "runaway growth",
        "growth a turn",
        "same call in a row",
        short="Prompts sent twice, calls repeated in a loop, and context that grows too fast.",
        what="Work on a prompt equal to the answered one before it, turns past the limit of equal "
        "calls in a row, and growth past the limit for a turn.",
        how=f"Retries and loops count whole turns (loop limit: "
        f"{_defaults('max_consecutive_agent_loops')}). Growth counts each turn's excess, where "
        f"the mean over {FEWEST_GROWTH_TURNS} or more turns is past the limit "
        f"({_defaults('context_growth_per_step_tokens')}).",
    ),
    _class(
        "oversized_context",
        "oversized",
        "context",
        "context ceiling",
        f"for {LATE_COMPACTION_TURNS} turns",
        "compaction line",
        short="Context carried above the size at which a session should be compacted.",
        what="The part of each prompt above a limit of `coaching.context_limits`.",
        how=f"Above the ceiling ({_defaults('max_context_tokens')}), or above the compaction line "
        f"({_defaults('compact_at_tokens')}) for {LATE_COMPACTION_TURNS} turns in a row.",
    ),
    _class(
        "abandoned_sessions",
        "abandoned",
        short="Sessions that led to no commit and no recorded outcome.",
        what=f"A session with no turn for {OVER_AFTER_HOURS} hours, none of whose turns was "
        "placed on a commit of yours. One whose repository cannot be read is not judged.",
        how="All of its tokens that no other class took.",
    ),
    term(
        name="window-share",
        aliases=(
            "share of a plan window",
            "window",
            "share",
            "window_shares",
        ),
        short="Work as a share of your plan's longest window.",
        what="How much of one window this work would fill.",
        how=f"For each window that ended in the last {SIZING_DAYS} days at least "
        f"{LEAST_PEAK_PERCENT}% full, its API value over its peak. The median is 1% of one.",
        read="An estimate: a vendor's weights may not be its prices, and use elsewhere is unseen.",
        where=("spend waste", "spend units"),
    ),
    term(
        name="realized",
        aliases=("realized savings",),
        short="What a guard is shown to have saved.",
        what="The re-reads refused in the period, and what the holdout established for its tips.",
        how="A re-read's tokens, at the mean price of a token in the session's next turn.",
        read="Not measured is not zero: it means that no guard recorded a decision.",
    ),
    term(
        name="guardrail",
        short="The guard or tip that would prevent a class of waste.",
        what="A read guard, model routing, a tip to compact or a budget for a session.",
        how="Each class has one at most. One that is ready comes first, then the dearest class.",
        read="One marked * has met the bar for its next step.",
    ),
)
