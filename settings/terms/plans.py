"""What plans cost, and the figures of `plan advise`."""

from functools import partial

from ..plans import DAYS_IN_MONTH
from ..thresholds import advice as rule
from .base import Term

term = partial(Term, area="plans", where=("spend",))
advice = partial(Term, area="advice", where=("plan advise",))

TERMS = (
    term(
        name="plan",
        aliases=("plan-followed", "set by", "name and allowance"),
        short="How you pay a provider, and since when.",
        what="A subscription, or `pay-as-you-go`. It decides whether API value is also a bill.",
        how="Claude Code and Codex report theirs, and `tokenops plan set` names any. It is joined "
        "to usage by date, so backdating one rewrites nothing.",
        read="When a client reports another plan it is followed, and `glance` says how to undo it.",
        where=("plan list", "plan history", "plan catalog", "plan headroom", "glance", "spend"),
    ),
    term(
        name="plan-cost",
        aliases=("plan fees", "fee", "a month", "days", "fee_usd"),
        short="What your plans cost, prorated over the window.",
        what="Your own price if you gave one, else the US list price before tax, for one seat.",
        how=f"The monthly price times the days in which the plan held, over {DAYS_IN_MONTH}.",
        read="It is not part of Billed. A plan with no price is left out, and marked by a `+`.",
        where=("spend", "plan list", "plan catalog"),
    ),
    term(
        name="value-per-plan",
        aliases=("value per fee", "value_multiple"),
        short="The API value that a plan covered, for each dollar of its fee.",
        what="Whether the plan beats paying by the token.",
        how="Plan-covered value over the fee for the same days.",
        read="Under 1x, the recorded work would have cost less on an API key. Use in the "
        "vendor's apps and on machines that are not synced is not in it.",
    ),
    advice(
        name="plan-advice",
        aliases=("recommendation", "option", "fits"),
        short="Whether to stay on your plan, switch or upgrade.",
        what="The cheapest way of paying that would have fitted your recent use.",
        how=f"In a month, an option that fits has at most {rule.MOST_LOCKOUTS} lockout and "
        f"{rule.MOST_BLOCKED_HOURS} blocked hours. A metered one also needs "
        f"{rule.FEWEST_METERED_DAYS} days of readings and a price for "
        f"{1 - rule.MOST_UNPRICED_SHARE:.0%} of the turns. Leaving a plan that fits must save "
        f"${rule.LEAST_SAVING_USD} and {rule.LEAST_SAVING_SHARE:.0%} of its fee.",
        read="It never changes a plan. If you ran out, every figure is a floor, because refused "
        "work leaves no reading.",
        where=("plan advise", "glance"),
    ),
    advice(
        name="peak-demand",
        aliases=("peak", "peak_percent"),
        short="How full your fullest window would have been on a tier.",
        what="Your readings, replayed against that tier's allowance.",
        how="A reading times the multiple of the plan that you had, over the tier's multiple.",
        read="Over 100%, that tier would have locked you out.",
    ),
    advice(
        name="lockouts",
        aliases=("blocked", "blocked_hours"),
        short="How often a tier would have stopped you, and for how long.",
        what="A lockout lasts from the moment that a window fills until it resets.",
        how="That moment is interpolated between readings. Blocked times that overlap are one.",
        read="A `+` marks a floor: the tier has a window that your readings cannot test.",
    ),
    advice(
        name="overflow",
        short="A smaller tier, with the rest paid by the token.",
        what="An option for each tier that had a lockout.",
        how="Its fee, plus the API value of the share of demand above its allowance, for the kind "
        "of window in which that share is largest.",
        read="The API value holds only the recorded turns, so the real cost can be higher.",
    ),
    advice(
        name="per-month",
        aliases=("saves", "monthly_usd", "saves_usd"),
        short="What an option would cost in a month, and what it saves on your plan.",
        what="A tier's list price, the API value of what the plan covered, or some of each.",
        how="API value is scaled to a month from the time since the first reading.",
        read="A negative saving costs more. A price of your own is not used here.",
    ),
    advice(
        name="confidence",
        short="How much history the advice rests on.",
        what="Whether the readings are enough to stand for a month.",
        how="By the days since the first reading, and the weekly windows seen.",
        read="It is never high, as vendors state multiples and do not publish the allowances.",
        grades=f"low under {rule.FEWEST_DAYS} days or {rule.FEWEST_WEEKS} weekly windows, else "
        "medium.",
    ),
)
