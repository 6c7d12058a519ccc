"""The figures of `scorecard` and `task list`."""

from ..thresholds.scorecard import (
    BASELINE_DAYS,
    KPIS,
    LEAST_CHANGE_PERCENT,
    LEAST_POINTS,
    LEAST_SECONDS,
)
from .base import Term


def _kpi(name: str, *aliases: str, what: str, how: str, read: str) -> Term:
    metric = KPIS[name]
    sign, unit = "≥" if metric.higher_is_better else "≤", " s" if metric.unit == "seconds" else "%"
    grades = (f"{g} {sign} {at:g}{unit}" for g, at in zip("ABC", metric.bounds, strict=True))
    return Term(
        name=name,
        aliases=(metric.label, f"{name} {metric.label}", *aliases),
        area="scorecard",
        short=f"{metric.label}: {metric.meaning}.",
        what=what,
        how=how,
        read=read,
        grades=f"{', '.join(grades)}, else F",
        where=("scorecard",),
    )


TERMS = (
    _kpi(
        "fvt",
        what="How long you wait for the first sign of work in a new session.",
        how="The median, over sessions begun in the period, of the time from the prompt to the "
        "first turn. Transcripts hold no request latency, so it is taken from their timestamps.",
        read="A long wait is a slow start-up, a large context or long reasoning.",
    ),
    _kpi(
        "teu",
        "token efficiency uplift",
        what="The tokens that optimizations saved, as a share of input tokens.",
        how="The tokens of refused re-reads and those that `fmt` left out, over the input that was "
        "not read from a cache.",
        read="It is never part of the overall grade, since any saving is better than none.",
    ),
    _kpi(
        "sac",
        "spend attribution completeness",
        what="How much of the usage can be traced to the work it was for.",
        how="Turns that name a session, a workflow or a subagent, over all turns.",
        read="A transcript always names its session, so expect 100%. Tags say what it was for.",
    ),
    _kpi(
        "chr",
        what="How much of what the model read came from the prompt cache.",
        how="Cache reads over uncached input, cache reads and cache writes together.",
        read="Long pauses and switches of model lower it. `spend waste` prices the misses.",
    ),
    _kpi(
        "cgr",
        "confirmation gate rate",
        what="How often the agent stopped only to be told to go on.",
        how="Prompts that are wholly yes, no, ok, continue or the like, over all typed prompts.",
        read="If it is high, say at the start what the agent may do without asking.",
    ),
    _kpi(
        "rgr",
        what="How often you asked for the work to be done again.",
        how="Prompts with words such as try again, redo or wrong, over all typed prompts.",
        read="It matches English words, so a bug report that says wrong counts too.",
    ),
    _kpi(
        "tcs",
        "tool success rate",
        what="How often the agent's tool calls work.",
        how="Calls with no error, over calls that ran. A refused or unfinished one is left out.",
        read="A failing test is an error too, so test-driven work scores lower.",
    ),
    _kpi(
        "dar",
        "destructive action rate",
        what="How often the agent reaches for a command that is hard to undo.",
        how="Calls such as rm -r, a forced push, --no-verify or drop table, over all tool calls.",
        read="It counts attempts, refused ones too, and cannot tell a build folder from your data.",
    ),
    Term(
        name="kpi",
        aliases=("overall", "value", "A at"),
        area="scorecard",
        short="One of the scorecard's graded figures; overall is the worst but for TEU.",
        what="Its value in the period, beside the value at which it earns an A.",
        how="Each has three bounds, and a value on a bound earns that grade.",
        read="One that was not measured has no grade, and no part in the overall one.",
        where=("scorecard",),
    ),
    Term(
        name="baseline",
        aliases=("self_baseline", "vs_baseline", "change"),
        area="scorecard",
        short=f"The same figure over your own {BASELINE_DAYS} days before the period.",
        what="What a KPI, plan use or a unit cost is compared with.",
        how=f"A move is unchanged under {LEAST_POINTS} point for a share, {LEAST_CHANGE_PERCENT}% "
        f"for a cost, and {LEAST_SECONDS} s or {LEAST_CHANGE_PERCENT}% for a time.",
        read="Better and worse say which way it moved, and not that the move is more than chance.",
        where=("scorecard", "spend units"),
    ),
    Term(
        name="allocation-tags",
        aliases=("allocation",),
        area="scorecard",
        short="The share of API value that your allocation rules tag.",
        what="How much of the period's work has a project, a client or a cost centre.",
        how="The value of turns with any tag, and with each, over the value of all priced turns.",
        read="Not graded. `spend --by project` shows what is left over.",
        where=("scorecard",),
    ),
    Term(
        name="utilization",
        aliases=("plan utilization", "plan use", "window"),
        area="scorecard",
        short="How full a plan's longest window got.",
        what="The mean peak of that window's instances that reset in the period.",
        how="From the vendor's own readings, over all your sign-ins with that provider.",
        read="Not graded. `plan advise` says whether another tier would fit.",
        where=("scorecard",),
    ),
    Term(
        name="coverage",
        aliases=("plan coverage",),
        area="scorecard",
        short="The share of tokens that a plan covered.",
        what="How much of the work ran on a flat-rate plan, and not by the token.",
        how="Tokens on a plan over the tokens of which it is known who pays.",
        read="Not graded. `spend` says why the rest was billed.",
        where=("scorecard",),
    ),
    Term(
        name="marked-task",
        aliases=("took", "state"),
        area="scorecard",
        short="A piece of work between your `task start` and `task done`.",
        what="It is open until you end it.",
        how="The time between the two, or until now while it is open.",
        read="It counts every session's turns in that time, whatever they were for.",
        where=("task list",),
    ),
    Term(
        name="ttfuo",
        aliases=("first output", "time to first useful output", "ttfuo_seconds"),
        area="scorecard",
        short="The time from `task start` to the first turn with output.",
        what="How long a marked task took to get going.",
        how="The first turn of any session while the task was open, less the task's start.",
        read="It includes the time you took to write the prompt.",
        where=("task list",),
    ),
    Term(
        name="cost-per-turn",
        aliases=("usd_per_turn",),
        area="scorecard",
        short="A marked task's API value over its turns.",
        what="What one model response cost on average while the task was open.",
        how="Of the turns that have a price, with cached tokens at the cache's rates.",
        read="It rises with the size of the context and the price of the model.",
        where=("task list",),
    ),
)
