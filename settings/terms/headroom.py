"""The figures of `glance` and `plan headroom`."""

from functools import partial

from ..thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from ..thresholds.windows import DROP_POINTS, EARLY_PERCENT, EVEN_POINTS, USE_DAYS
from .base import Term

term = partial(Term, area="headroom", where=("glance", "plan headroom"))

TERMS = (
    term(
        name="window",
        aliases=("plan window", "headroom", "used", "left", "session", "weekly", "5h", "wk"),
        short="A plan's allowance for a stretch of time, and what is left of it.",
        what="The vendor's own limit, such as a 5-hour session or a week.",
        how="The vendor's last figure, from Codex's transcripts, Claude Code's status line or the "
        "vendor's own API. What is left is rounded down.",
        read="It counts all use of the account, but is only as new as your last work here.",
        where=("glance", "plan headroom", "plan list", "plan windows", "statusline"),
    ),
    term(
        name="resets",
        aliases=("resets in", "resets_at", "window-used-up", "used up"),
        short="When a window starts again from nothing.",
        what="The end of the wait, once a window is used up.",
        how=f"The vendor gives the time. A fall of {DROP_POINTS} points or more that a further "
        "reading confirms is taken as an early reset.",
        read="A window that has reset since it was read shows no share, as work elsewhere may "
        "have begun the next one.",
        where=("glance", "plan headroom", "plan windows", "statusline"),
    ),
    term(
        name="pace",
        aliases=("ahead", "behind", "delta_percent", "runs_out_at", "window-running-out"),
        short="How far use of a window is ahead of the clock.",
        what="The share used, less the share of the window gone by, in points.",
        how="With 56% used after 30 of 168 hours, pace is 56 − 18 = +38. At that average rate "
        "the rest lasts 30 × 44 / 56 = 23.6 hours. There is no forecast while a window is both "
        f"in its first {EARLY_PERCENT}% and under {EVEN_POINTS} points ahead.",
        read="Behind lasts to the reset. Ahead runs out before it, unless you slow down.",
        grades=f"A finding from {EVEN_POINTS} points ahead, after the first {EARLY_PERCENT}%.",
    ),
    term(
        name="overage-risk",
        aliases=("risk",),
        short="How close a plan is to any of its limits.",
        what="A word for the fullest window or spend limit.",
        how="From the share used alone. With no figure it is unknown.",
        read="Read it with pace: a full window that resets soon is no worry.",
        grades=f"high from {HIGH_PERCENT}% used, medium from {MEDIUM_PERCENT}%, else low.",
    ),
    term(
        name="spend-limit",
        aliases=("spend_pct", "spend_limit_usd", "rate factor"),
        short="Money spent against an account's cap.",
        what="The limit of a plan that is billed by use, for a day, week or month.",
        how="The vendor's figure, where a gateway reports it. Otherwise what was billed in this "
        "local period, times the rate factor: billed money over list price.",
        read="An estimated one holds only the work of this machine and of synced ones.",
        where=("glance", "plan headroom", "plan list", "statusline"),
    ),
    term(
        name="credit-left",
        aliases=("balance", "balance_usd", "spent in 30 days", "spent this month", "no limit"),
        short="Prepaid credit, and spend, as the vendor last gave them.",
        what="What an account can still pay for. It never resets, and is below 0 when overdrawn.",
        how="From the vendor's account API. Other currencies, credits and points keep their unit. "
        "With no such figure, a month's spend is estimated from the recorded turns.",
        read="An old figure has its age beside it. `tokenops vendor-usage status` says why.",
    ),
    term(
        name="signal-quality",
        aliases=("~", "estimated", "no reading"),
        short="Whether a share is the vendor's figure or an estimate.",
        what="`vendor`, `estimate` or `none`.",
        how="With no reading, a plan with a published count gets an estimate, marked `~`: the "
        "prompts, responses or tokens recorded within one window's length.",
        read="An estimate misses unsynced machines and the vendor's apps. `glance` shows none.",
        where=("plan headroom",),
    ),
    term(
        name="plan-used",
        aliases=(f"plan used, {USE_DAYS} days", "plan_used_percent"),
        short="How full the plan's longest window got before it reset.",
        what="The part of the allowance that you took up.",
        how=f"The mean peak of those that ended in the last {USE_DAYS} days. One with no reading "
        "is left out.",
        read="If it stays low, `tokenops plan advise` says whether a smaller tier would do.",
        where=("glance",),
    ),
    term(
        name="on-the-plan",
        aliases=(f"on the plan, {USE_DAYS} days", "on_plan_percent"),
        short="The share of a provider's tokens that the plan covered.",
        what="Whether work goes to the plan that you pay for.",
        how=f"The last {USE_DAYS} days' covered tokens, over those covered or billed.",
        read="Under 100%, some work was billed by the token, as it is with an API key set.",
        where=("glance",),
    ),
)
