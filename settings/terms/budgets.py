"""The figures of budgets, and of unusual spend."""

from functools import partial

from ..cuts import HISTORY_DAYS
from ..sections.budgets import Budget, BudgetName
from ..thresholds import anomalies as rule
from .base import Term

term = partial(Term, area="budgets", where=("budget list", "glance"))
unusual = partial(Term, area="unusual spend", where=("glance",))
USUAL = Budget(name=BudgetName("usual"), limit_usd=1)

TERMS = (
    term(
        name="budget",
        aliases=("limit", "used", "share", "basis"),
        short="A limit of your own on money or tokens, and how much of it is used.",
        what="Its basis is `spend` (what is billed), `equivalent` (API value) or `tokens`.",
        how="The turns in its scope, added up over the period. Share is that over the limit.",
        read="On a flat-rate plan a `spend` limit cannot trip. A `+` marks a floor: some turns "
        "have no price, or nothing says who pays for them.",
    ),
    term(
        name="budget-period",
        aliases=("window", "resets", "daily", "monthly"),
        short="The day, week or month that a budget's limit is for.",
        what="A calendar period in your `timezone`. A budget can have one of each.",
        how="It starts at a local midnight, and a week on Monday.",
        read="Nothing is carried over into the next one.",
    ),
    term(
        name="budget-state",
        aliases=("state", "warn_at", "crit_at"),
        short="How close a budget is to its limit.",
        what="`ok`, `warning`, `critical` or `exceeded`.",
        how="By the share used. It is `partial` when turns are left out and the rest are under "
        "`warn_at`, and `unknown` when no turn has a known amount.",
        read="Any state but `ok` is a finding in `glance`. None of them stops an agent.",
        grades=f"By default warning from {USUAL.warn_at:.0%}, critical from {USUAL.crit_at:.0%}; "
        "exceeded from 100%.",
    ),
    term(
        name="projected",
        aliases=("heading for", "reaches_limit_on"),
        short="Where a budget will stand at the end of its period.",
        what="What it has used, plus the forecast for each day that is left.",
        how=f"The forecast of `spend`, on up to {HISTORY_DAYS} days of the budget's own basis and "
        "scope. There is none for the `equivalent` basis or for a tag.",
        read="Early in a month, a few heavy or idle days move it a long way.",
    ),
    unusual(
        name="anomaly",
        aliases=("unusual spend", "unusual day", "the usual", "spike"),
        short="A day that cost far more than the weeks before it led one to expect.",
        what="A sudden rise in billed spend, or in API value.",
        how=rule.DEFINITION,
        read="When your days vary a lot, a real rise can pass unseen. A budget gives a fixed line.",
        grades="warn for billed spend, notice for API value.",
    ),
    unusual(
        name="driver",
        aliases=("what added most",),
        short="What added most to an unusual day.",
        what="A model, biller, billing basis, repository, tool or session.",
        how="Its dollars that day, less its own daily mean scaled to the day's forecast. JSON has "
        f"the top {rule.DRIVERS_PER_DIMENSION} of each.",
        read="Shares are of the day's rise. They overlap, and one passes 100% when others fell.",
    ),
    unusual(
        name="likely-cause",
        aliases=("cause", "metered-on-plan", "pricier-model", "one-session"),
        short="The pattern that explains an unusual day.",
        what="`metered-on-plan` (usage left a plan in force), `pricier-model` or `one-session`.",
        how=f"The first of those that carries {rule.CAUSE_PERCENT}% of the rise, else `spike`. A "
        f"pricier model had at most {rule.RARE_MODEL_PERCENT}% of earlier tokens and has at least "
        f"{rule.TAKEOVER_PERCENT}% of the day's, at {rule.PRICIER_TIMES} times the earlier price "
        "of a token or more.",
        read="It is where to look first. The finding's command shows the turns.",
    ),
)
