"""The figures of `spend --by commit`."""

from functools import partial

from ..thresholds.commits import BASES, LATE_COMMIT, NEXT_COMMIT, REASONS
from .base import Term

term = partial(Term, area="commits", where=("spend --by commit", "spend units"))

TERMS = (
    term(
        name="cost-per-commit",
        aliases=("spend by commit", "commits", "median_usd", "mean_usd"),
        short="The API value of the agent work that led to one of your commits.",
        what="The turns placed on a commit, at list prices. An amended or rebased commit is one.",
        how="Each turn of the window goes to at most one commit. The median and the mean are "
        "over the commits that have a priced turn.",
        read="A commit whose work began before the window shows only the part inside it.",
    ),
    term(
        name="work",
        aliases=("first_turn_at",),
        where=("spend --by commit",),
        short="How long a commit was in the making.",
        what="The time from the first turn placed on it to the commit.",
        how="Only the window's turns count, and it is rounded to minutes, hours or days.",
        read="It includes breaks, so it is not time worked.",
    ),
    term(
        name="placed",
        aliases=(
            "placement",
            "placed_percent",
            "guessed_turns",
            *(b for b in BASES if b not in ("time", "branch")),
        ),
        short="The share of the work that is on a commit, and the evidence for it.",
        what="The bases, strongest first: " + "; ".join(BASES.values()) + ".",
        how=f"An edit waits up to {LATE_COMMIT.days} days for a commit of its file. With no "
        f"evidence a turn goes to your next commit within {NEXT_COMMIT.days * 24} hours. The "
        "share is of API value, or of turns when none has a price.",
        read="The last three bases are guesses by time, which sessions run side by side can fool.",
    ),
    term(
        name="not-placed",
        aliases=("unplaced", "why not the rest", *REASONS),
        short="Work that is on no commit, by reason.",
        what="The reasons: " + "; ".join(REASONS.values()) + ".",
        how="Every turn that is not placed has one reason, so the two add up to the total.",
        read="Recent work is placed once you commit it. Research may never lead to one.",
    ),
)
