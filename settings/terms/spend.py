"""The figures of `spend`, and of its forecast."""

from functools import partial

from ..cuts import HISTORY_DAYS
from ..thresholds import forecast as rule
from ..thresholds.grades import FEWEST_FOR_PROVIDER
from .base import Term

term = partial(Term, area="spend", where=("spend",))

TERMS = (
    term(
        name="tokens",
        aliases=("tok", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"),
        short="All that the models read and wrote.",
        what="Uncached input, cache reads, cache writes and output, which includes reasoning.",
        how="The vendor's four counts, which do not overlap, added up with each response counted "
        "once. `dx` gives the median for an instruction.",
        read="Most are usually cache reads, which are cheap, so tokens are a poor guide to cost.",
        where=("spend", "checkup", "dx", "glance", "spend waste", "task list", "spend daily"),
    ),
    term(
        name="api-equivalent",
        aliases=("API value", "value", "at API prices", "api_equivalent_usd"),
        short="What the tokens would cost on an API key.",
        what="Every turn at its list price, or at your private rate, whoever pays.",
        how="Turns are priced one by one, at the rates of their UTC date, then added up.",
        read="On a plan it measures what you got, and is not your bill.",
        where=(
            "spend",
            "checkup",
            "glance",
            "spend waste",
            "coach stats",
            "spend units",
            "task list",
            "spend daily",
        ),
    ),
    term(
        name="billed",
        aliases=("total-spend", "spend", "metered", "billed_usd", "unknown_billed_turns"),
        short="Money charged by use, without the plans' fees.",
        what="The value of the turns that no plan covered.",
        how="Their API value times the account's rate factor. A covered turn adds 0.",
        read="It is unknown, not zero, until a client reports a plan or `tokenops plan set` names "
        "one. Extra usage bought on top of a plan is in no transcript, and is missing.",
        where=("spend", "glance", "plan headroom"),
    ),
    term(
        name="plan-covered",
        aliases=("covered", "plan_covered_usd", "basis_reason"),
        short="The part of the API value that a plan paid for.",
        what="Turns that came with a subscription, and so added nothing to a bill.",
        how="A turn is covered when a flat-rate plan was in force, unless it went by an API key "
        "or through another endpoint.",
        read="It is value, not money: never add it to what was billed.",
    ),
    term(
        name="unpriced",
        aliases=("+", "unpriced_turns"),
        short="Turns with no known price; `+` marks an amount that leaves them out.",
        what="The rates lack the turn's model, its tier, or its cache or search price.",
        how="Its tokens count. It never takes a similar model's rate, and never counts as $0.",
        read="The amount is a floor. `tokenops pricing refresh` or `pricing set` supplies a price.",
        where=("spend", "checkup", "glance", "budget list", "plan advise"),
    ),
    term(
        name="biller",
        aliases=("provider", "by provider"),
        short="Whoever bills a turn.",
        what="It need not be the model's maker, whose list price gives the API value.",
        how="As the transcript names it. Failing that, `dx` takes the endpoint, then the agent, "
        f"and needs {FEWEST_FOR_PROVIDER} instructions for a row.",
        read="A plan belongs to a provider, and covers only that provider's turns.",
        where=("spend", "dx"),
    ),
    term(
        name="harness",
        aliases=("agent",),
        short="The coding agent that a turn came from.",
        what="Claude Code, Codex, opencode, Gemini CLI or Pi.",
        how="By whose transcript holds the turn.",
        read="One model can run in several, and one of them can use several providers.",
        where=("spend", "checkup"),
    ),
    term(
        name="tag-coverage",
        aliases=("tag", "untagged", "tagged_percent", "project", "client", "cost center"),
        short="The share of the work that carries a project, client or cost center.",
        what="How much of a cut by tag your `allocation.rules` reach.",
        how="By API value, or by turns when nothing has a price. Rules apply when a report runs.",
        read="No `repo` or `dir` rule can reach a turn with no recorded directory.",
    ),
    term(
        name="burn-rate",
        aliases=("today", "30 days", "last_30_days"),
        short="API value and tokens over a recent stretch of time.",
        what="How fast you are using models. A card of `glance` has today and the last month; "
        "`tokenops spend --since 24h` has the last 24 hours.",
        how="Today starts at your local midnight. If most turns are unpriced, a card shows only "
        "tokens.",
        read="It is at API prices. The card's last lines say how much a plan covered.",
        where=("glance", "spend"),
    ),
    term(
        name="exchange-rate",
        aliases=("currency", "per_usd"),
        short="The rate at which dollars are shown in your currency.",
        what="Prices are in US dollars. `money.currency` converts tables, but not JSON or CSV.",
        how="`money.per_usd` if set, else the European Central Bank's daily reference rate.",
        read="One rate converts the whole window, so a past month's figure moves with it.",
        where=("spend", "glance", "statusline"),
    ),
    term(
        name="forecast",
        aliases=("expected", "Holt's method", "closed day"),
        short="The API value to expect on each coming day.",
        what=f"The level and trend of the {HISTORY_DAYS} closed days, those before today, carried "
        "forward.",
        how=f"Holt's method (level smoothing {rule.LEVEL_SMOOTHING}, trend {rule.TREND_SMOOTHING}) "
        f"from {rule.FEWEST_FOR_HOLT} days of history, a straight line from {rule.FEWEST_POINTS}. "
        "History starts at the first priced turn; later idle days count as 0. A day over "
        f"{rule.SPIKE_TIMES} times each of {rule.FEWEST_BESIDE_SPIKE} or more other worked days is "
        "a lone spike, and counts as their median.",
        read="It knows nothing of weekends and leans on the last few days, so it runs low on a "
        "Monday and high on a Saturday.",
    ),
    term(
        name="forecast-band",
        aliases=("low", "high", "low_usd", "high_usd"),
        short="The range in which a forecast day is likely to fall.",
        what="How far the forecast's own past errors say that it may miss.",
        how=f"{rule.BAND_SIGMAS} standard errors to each side, times the square root of the days "
        "ahead, and never below 0.",
        read="When it is wide, the expected value says little.",
    ),
)
