"""What an experiment is, its bounds, and the bars that evidence for a route must clear."""

from typing import Literal, NamedTuple, get_args

from .. import places

STARTED, STOPPED, ASSIGNMENT = "experiment_start", "experiment_stop", "assignment"
PREFIX = "experiment:"
Metric = Literal[
    "tokens", "plan_quota_tokens", "metered_cost_usd", "latency_ms", "attention_minutes"
]
METRICS: tuple[str, ...] = get_args(Metric)
QUALITY = "quality"
ARMS = ("baseline", "variant")
VERDICTS = {
    "variant": "The variant wins: it meets the objective, and every guardrail holds.",
    "baseline": "The baseline wins: the variant is worse on the objective.",
    "too_small": "The variant is better on the objective, but by less than was asked.",
    "guardrail_broken": "The variant meets the objective, but breaks a guardrail.",
    "guardrail_unknown": "The variant meets the objective, but a guardrail has no figures.",
    "not_established": "Not established.",
}
LEFT_OUT = {  # why a pair does not count, the first that applies
    "strayed": "the variant's side also ran on the baseline model",
    "cut_off": "a side ran on after the experiment ended",
    "unmatched": "it has only one side",
    "running": "a side is still running",
    "unmeasured": "a side has no turns, or one whose tokens are not all known",
}
LEVELS = ("unknown", "observed", "supported", "trusted")
MOST_PAIRS, MOST_DAYS = 10, 14
ROUTE_DAYS = 90  # a pair is evidence for this long
TRIAL_DAYS = ROUTE_DAYS + MOST_DAYS  # back to the start of any trial that has such a pair
FEWEST_ASSESSED = 5  # a side, to flag harm
# The chance of a false verdict at a trial's last pair, and at any other look. Only the 8th and
# 9th pair can give an early one, and by whole flips the three looks risk 4.9% at most.
FINAL_RISK, EARLY_RISK = 0.035, 0.008
POOLED_RISK = 0.002  # at each look past ten pairs, of which there is no end
FEWEST_FOR_A_VERDICT = 6  # five pairs all lean one way by luck 1 time in 16


class Bar(NamedTuple):
    pairs: int
    judged_percent: int  # of them, by a person or a verifier on both sides


SUPPORTED, TRUSTED = Bar(5, 60), Bar(20, 90)


def trusted_routes_file() -> str:
    """`refresh` writes it, and the router reads it."""
    return places.data("cache", "trials", "trusted-routes.json")
