"""The figures of `spend units`."""

from functools import partial

from ..thresholds.commits import CHANGE_CLASSES, NEXT_PULL
from .base import Term

term = partial(Term, area="units", where=("spend units", "scorecard"))
TYPES = "; ".join(f"{name}: {', '.join(kinds)}" for name, kinds in CHANGE_CLASSES.items() if kinds)

TERMS = (
    term(
        name="unit-cost",
        aliases=("unit costs", "per unit", "commit", "units", "per_unit_usd"),
        short="The mean API value of the agent work behind a commit, merged PR or outcome.",
        what="A price for finished work, in place of a price for tokens.",
        how="The value of the period's turns that are placed on units, over the number of those "
        "units. One with no agent work is counted apart.",
        read="Not graded: a dearer unit may be a harder one. Check how much work was placed.",
    ),
    term(
        name="merged-pr",
        aliases=("pull request",),
        short="A pull request with a commit of yours that landed on the default branch.",
        what="A squash commit whose subject ends in (#N), or a Merge pull request #N commit.",
        how="A turn goes to its commit's pull request. With no commit, it goes to the first that "
        f"its repository merges within {NEXT_PULL.days} days.",
        read="It is read from git alone, so fetch to see the latest merges.",
    ),
    term(
        name="outcome",
        aliases=("recorded outcome", "achieved outcome"),
        short="A piece of work that was judged achieved, partial or not achieved.",
        what="What `outcome record`, `outcome detect` or `outcome check-json` noted.",
        how="A turn goes to it by execution, then workflow, then session. A person outranks a "
        "verifier, and equals that disagree give partial.",
        read="The cost of an achieved outcome carries the work on those that were not achieved.",
    ),
    term(
        name="change-class",
        aliases=tuple(CHANGE_CLASSES),
        short="The kind of change that a commit's subject names.",
        what="Its Conventional Commits type. A subject with none is other.",
        how=f"{TYPES}.",
        read="Compare a class with its own baseline, since classes differ in size.",
        where=("spend units", "spend --by commit"),
    ),
)
