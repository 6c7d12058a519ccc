"""What an experiment is, its bounds, and the bars that evidence for a route must clear."""

from typing import Literal, NamedTuple, get_args

from . import places

STARTED, STOPPED, ASSIGNMENT = "experiment_start", "experiment_stop", "assignment"
PREFIX = "experiment:"
Metric = Literal[
    "tokens", "plan_quota_tokens", "metered_cost_usd", "latency_ms", "attention_minutes"
]
METRICS: tuple[str, ...] = get_args(Metric)
QUALITY = "quality"
ARMS = ("baseline", "variant")
MOST_PAIRS, MOST_DAYS = 10, 14
ROUTE_DAYS = 90  # a pair is evidence for this long
TRIAL_DAYS = ROUTE_DAYS + MOST_DAYS  # back to the start of any trial that has such a pair
FEWEST_ASSESSED = 5  # a side, to flag harm


class Bar(NamedTuple):
    pairs: int
    judged_percent: int  # of them, by a person or a verifier on both sides


SUPPORTED, TRUSTED = Bar(5, 60), Bar(20, 90)


def trusted_routes_file() -> str:
    """`refresh` writes it, and the router reads it."""
    return places.data("cache", "routing", "trusted-routes.json")
