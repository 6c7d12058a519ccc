"""Experiments, and the two comparisons of `verify`."""

from functools import partial

from ..thresholds import trials as rule
from ..thresholds.evidence import HARM_POINTS
from ..thresholds.story import IDLE_MINUTES
from .base import Term

term = partial(Term, area="experiments", where=("verify",))

TERMS = (
    term(
        name="attempt",
        aliases=("mean tokens", "mean latency", "tokens"),
        short="One go at a piece of work.",
        what="An execution, or else a workflow's turns up to a pause.",
        how=f"A pause of over {IDLE_MINUTES} minutes, or --idle-gap, starts a new one. Its tokens "
        "include cached ones. Its latency is that of its mean request through the proxy.",
        read="An attempt that never met the proxy has no latency.",
    ),
    term(
        name="cohort",
        aliases=("touched", "untouched", "baseline", "variant"),
        short="One side of a comparison.",
        what="An experiment's baseline and variant arms or, with no experiment, the attempts "
        "that an optimization touched and the rest.",
        how="Touched means that a request was rerouted, a re-read refused or a model switched.",
        read="Only arms are drawn at random. Touched attempts may differ for other reasons.",
    ),
    term(
        name="success-rate",
        aliases=("success", "assessed", "outcome"),
        short="The share of assessed attempts that achieved their aim.",
        what="Achieved over assessed. Partial is assessed, and not achieved.",
        how="Only a person's or a verifier's outcome counts. With none, an attempt is unknown.",
        read="A flag can be luck. An experiment also says whether the drop is established.",
        grades=f"Harm is a drop of {HARM_POINTS} points, with {rule.FEWEST_ASSESSED} assessed a "
        "side.",
    ),
    term(
        name="improvement",
        aliases=("improvement_pct", "verdict", "objective", "guardrail", "more_pairs"),
        short="How much lower the variant's figure is in the typical pair.",
        what="One less the geometric mean of variant over baseline.",
        how="The interval inverts a test that flips pairs. It is wider before the last pair, so "
        "that you may look at any time.",
        read="It is not established while the interval includes zero, nor under "
        f"{rule.FEWEST_FOR_A_VERDICT} pairs.",
        where=("verify", "experiment status"),
    ),
    term(
        name="route-evidence",
        aliases=("supported", "trusted"),
        short="What all experiments have shown of one model in place of another.",
        what="Unknown, observed, supported or trusted.",
        how=f"Pairs of the last {rule.ROUTE_DAYS} days are pooled, and held to the objective and "
        "guardrails of the latest experiment.",
        read="Only a trusted route may be taken with no rule of yours.",
        grades="Supported from {} pairs, {}% of them judged; trusted from {}, {}%.".format(
            *rule.SUPPORTED, *rule.TRUSTED
        ),
        where=("verify", "experiment status"),
    ),
)
