"""How the coach is judged: its powers, its ledger, the holdout and graduation."""

from functools import partial

from ..thresholds import evidence as rule
from ..thresholds.tips import FOLLOW_TURNS, IGNORES_DAYS, IGNORES_IN_A_ROW
from .base import Term

term = partial(Term, area="coach", where=("coach stats",))
DAYS = f"the last {rule.FINDING_DAYS} days"

TERMS = (
    term(
        name="power",
        aliases=("set", "effective", "why", "inform", "waste", "models", "context"),
        short="One thing that the coach can do, and how far it may go.",
        what="`inform` is budget and quota tips, `waste` the read guard, `models` advice on "
        "models, and `context` compaction.",
        how="SET is your setting. EFFECTIVE is lower where a hook is missing or untrusted, no "
        "model is on offer, or the power has no such rung.",
        read="WHY says what would raise it.",
        where=("coach",),
    ),
    term(
        name="tip-answers",
        aliases=(
            *("given", "followed", "ignored", "ack", "expected", "snoozed", "often-snoozed"),
            *(rule.LABELS[kind] for kind in (*rule.TIPS, "model_advice")),
        ),
        short="What came of each kind of tip.",
        what="Your answer or, with none, whether the session followed the tip.",
        how=f"It is followed if within {FOLLOW_TURNS} turns the context halves, the model changes "
        "or the session ends. The share snoozed is of the tips that you answered.",
        read="A kind that you snooze often comes when it is not wanted.",
        grades=f"A notice from {rule.FEWEST_SNOOZES} snoozes in {rule.SNOOZE_DAYS} days, if they "
        "are at least half of your answers.",
        where=("coach", "coach stats", "glance", "verify"),
    ),
    term(
        name="graduation",
        aliases=("shadow calls", "shadow precision", "refusals that held", "acted on", "harm"),
        short="The bar that a capability must meet before it does more.",
        what="Shadow only records, advise tells you, and act does it. You take each step.",
        how="A shadow tip was right if its session did not mend itself. A refusal held unless the "
        f"read was asked for again. Harm is {rule.HARM_POINTS} points fewer sessions with "
        "a commit within a day, or an established rise in spend.",
        read="A tip acts only after the holdout has established a saving.",
        grades=f"{rule.FEWEST_CALLS} calls in {rule.EVIDENCE_DAYS} days, "
        f"{rule.RIGHT_PERCENT}% of them right or acted on.",
        where=("coach", "glance", "spend waste"),
    ),
    term(
        name="expected-saving",
        aliases=("expected", "shown", "observed"),
        short="What the coach reckoned a tip would save. No saving yet.",
        what="For a tip, the mean saved on each later turn if it is followed. For the read "
        "guard, the tokens of the reads that it refused and that were not asked for again.",
        how="The context that a compaction would remove, at the model's cache-read rate.",
        read="SHOWN reached you or the agent. OBSERVED was only recorded.",
        where=("coach stats", "verify"),
    ),
    term(
        name="holdout",
        aliases=(
            *("held", "realized", "spend after", "compacted", "commit in a day", "not established"),
            *(
                f"{rule.LABELS[kind]}, {side}"
                for kind in (rule.BUDGET_TIP, rule.COMPACT_TIP, rule.ANY_TIP)
                for side in ("shown", "held")
            ),
        ),
        short="Sessions kept from a tip at random, to see what it saves.",
        what="The mean API value after the first tip in held sessions, less that in the others.",
        how="A session counts once its tip is a day old. The 95% interval inverts a permutation "
        "test.",
        read="It is not established under 5 sessions a side, or while the interval includes zero.",
        where=("coach stats", "verify"),
    ),
    term(
        name="budget-reached",
        aliases=("reached", "session budget", "over-budget"),
        short="The highest step of its budget that a session reached.",
        what="The steps are 50%, 75%, and each 100%.",
        how="From the session's budget tips, said or not. Its API value is of the whole session.",
        read=f"`glance` counts the sessions that passed 100% in {DAYS}.",
        where=("coach stats", "glance"),
    ),
    term(
        name="guarded-reads",
        aliases=("read guard", "rereads-let-through", "rereads-refused"),
        short="Needless re-reads that the read guard met.",
        what="Full reads of an unchanged file that the agent's context still held.",
        how=f"From the guard's own ledger. `glance` counts those of {DAYS}.",
        read="They are let through until the `waste` power is autonomous.",
        where=("coach stats", "glance"),
    ),
    term(
        name="unsaid-tips",
        aliases=("observing", "tips-waiting", "quieted"),
        short="Tips that the coach recorded and did not say.",
        what="Those of a coach that only observes, those waiting on the status line, and kinds "
        "that it stopped giving.",
        how=f"A kind stops after {IGNORES_IN_A_ROW} ignores in a row in {IGNORES_DAYS} days.",
        read="`coach stats` counts them by reason.",
        where=("coach stats", "glance"),
    ),
    term(
        name="stale-readings",
        area="findings",
        short="A vendor's figures are no longer being renewed.",
        what="A polled source refuses its credential, or its last good reading is older than both "
        "an hour and two of its intervals.",
        how="An agent's own readings never go stale: with no new one, the agent is idle.",
        read="More of the plan may be used than is shown.",
        where=("glance",),
    ),
)
