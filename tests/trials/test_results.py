"""From pairs to verdicts and evidence, on rows made by hand and on seeded simulations."""

import json
from itertools import product
from random import Random
from statistics import fmean

import polars as pl
import pytest

from bench.trials import ANY_WINNER, add_execution, ever, ever_at, looks, simulated, started
from support import DAY, HOUR, MINUTE, NOW, run_of
from tokenops.coach.trials import trusted_model
from tokenops.pipelines.trials import note_trusted_routes, paired_up
from tokenops.reports.trials.status import evidence_for, experiments_of
from tokenops.reports.trials.verify import chosen
from tokenops.reports.trials.verify_view import _randomized
from tokenops.settings.errors import UsageError
from tokenops.settings.thresholds.trials import EARLY_RISK, FINAL_RISK
from tokenops.transforms.routing.paired import paired

BIG, SMALL = {"input_tokens": 1000, "latency_ms": 100}, {"input_tokens": 500, "latency_ms": 130}


def trial(pairs=10, id="e", age=DAY, tables=None, baseline=BIG, variant=SMALL, results=(), **terms):
    """`results` are the variant's first outcomes."""
    tables = tables or {"events": [], "decisions": [], "turns": []}
    tables["events"].append(started(f"experiment:{id}", NOW - age, **terms))
    for pair, result in zip(range(1, pairs + 1), (*results, *["achieved"] * pairs), strict=False):
        at = NOW - age + pair * MINUTE
        add_execution(tables, f"experiment:{id}", pair, "baseline", at, baseline)
        add_execution(tables, f"experiment:{id}", pair, "variant", at, variant, result)
    return tables


def run(tables):
    return paired_up(run_of(120, **tables))


def row(tables, stage="trial_results"):
    return run(tables)[stage].collect().row(0, named=True)


@pytest.mark.parametrize(("pairs", "planned"), [(6, 6), (8, 10), (9, 10), (9, 9)])
def test_the_interval_is_the_shifts_that_flipping_signs_cannot_reject(pairs, planned):
    rng, risk = Random(pairs), FINAL_RISK if pairs == planned else EARLY_RISK
    values = [rng.gauss(0.3, 1) for _ in range(pairs)]

    def rejected(shift):
        moved = [value - shift for value in values]
        flips = product((1, -1), repeat=pairs)
        sums = [sum(sign * each for sign, each in zip(s, moved, strict=True)) for s in flips]
        return fmean(abs(each) >= abs(sum(moved)) for each in sums) <= risk

    found, step = paired(values, planned), 1e-6
    around = (found.low - step, found.low + step, found.high - step, found.high + step)
    assert list(map(rejected, around)) == [True, False, False, True]


def test_over_every_draw_of_the_arms_looking_after_each_pair_errs_in_under_5_percent():
    sizes = [Random(n).paretovariate(1) for n in range(8)]

    def wins(values):
        return any(paired(values[:n], len(values)).more_pairs == 0 for n in (7, 8))

    draws = product((1, -1), repeat=len(sizes) - 1)  # the other half are these mirrored
    wrong = [wins([s * x for s, x in zip((1, *signs), sizes, strict=True)]) for signs in draws]
    assert 0 < fmean(wrong) <= 0.05


@pytest.mark.parametrize(
    ("values", "planned", "more"),
    [
        pytest.param([], 10, 8, id="no look before the eighth can decide"),
        pytest.param([1, 1], 6, 4, id="or before the last of six"),
        # t(0.001, n - 1) * 1.155 / sqrt(n) is 1.03 at 17 pairs and 0.99 at 18.
        pytest.param([0, 2, 0, 2], 5, 14, id="a wide spread outlasts the trial"),
        # With t(0.0175, 9) it is 0.91 at the tenth.
        pytest.param([0, 2, 0, 2], 10, 6, id="the last look asks less"),
        pytest.param([1, -1], 10, None, id="no difference, no number"),
        pytest.param([1] * 8, 10, 0, id="decided"),
    ],
)
def test_how_many_more_pairs_a_verdict_needs(values, planned, more):
    assert paired(values, planned).more_pairs == more


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        pytest.param({}, "variant", id="half the tokens"),
        pytest.param({"pairs": 7}, "not_established", id="too early"),
        pytest.param({"pairs": 8}, "variant", id="all of eight"),
        pytest.param({"variant": BIG}, "not_established", id="the same"),
        pytest.param({"min_improvement_pct": 50}, "variant", id="just enough"),
        pytest.param({"min_improvement_pct": 51}, "too_small", id="less than asked"),
        pytest.param({"objective_metric": "latency_ms"}, "baseline", id="slower"),
        pytest.param({"limits": {"latency_ms": 30}}, "variant", id="at a guardrail"),
        pytest.param({"limits": {"latency_ms": 29}}, "guardrail_broken", id="past it"),
        pytest.param({"limits": {"attention_minutes": 5}}, "guardrail_unknown", id="unmeasured"),
        pytest.param({"results": ["partial"]}, "guardrail_broken", id="one worse outcome"),
        pytest.param({"results": [None] * 10}, "guardrail_unknown", id="no outcomes"),
        pytest.param({"objective_metric": "metered_cost_usd"}, "not_established", id="unpriced"),
    ],
)
def test_verdicts(given, verdict):
    assert row(trial(**given))["verdict"] == verdict


@pytest.mark.parametrize(
    ("failed", "harm", "established"), [(0, False, False), (1, True, False), (6, True, True)]
)
def test_a_drop_in_quality_is_harm_though_tokens_fell(failed, harm, established):
    found = row(trial(results=["not_achieved"] * failed))
    assert found["improvement_pct"] == pytest.approx(50)
    assert found["variant"]["success_percent"] == 100 - 10 * failed
    assert (found["harm"], found["harm_established"]) == (harm, established)


def test_the_five_metrics_of_an_execution():
    tables = trial(0)
    add_execution(tables, "experiment:e", 1, "baseline", NOW - HOUR, None, attention_minutes=4)
    turn = {"execution_id": "experiment:e 1 baseline", "input_tokens": 70, "output_tokens": 30}
    tables["turns"] = [turn | {"latency_ms": 100}, turn | {"latency_ms": 300}]
    made = run_of(**tables)
    billed = made["turns"].with_columns(
        basis=pl.Series(["plan", "metered"]), billed_usd=pl.Series([0.0, 0.5]), api_equivalent_usd=9
    )
    found = made.varied(billed_turns=billed)["trial_executions"].collect().row(0, named=True)
    expected = {"tokens": 200, "plan_quota_tokens": 100, "metered_cost_usd": 0.5}
    assert found.items() >= (expected | {"latency_ms": 200, "attention_minutes": 4}).items()


@pytest.mark.parametrize(
    ("variant", "result", "why"),
    [
        (SMALL, None, None),
        (SMALL | {"model": "BIG-20261101"}, "achieved", "strayed"),
        (SMALL | {"time": NOW - HOUR}, "achieved", "cut_off"),
        (SMALL | {"partial": True}, "achieved", "unmeasured"),
        (None, "achieved", "unmeasured"),
    ],
)
def test_a_pair_that_is_not_whole_is_left_out(variant, result, why):
    tables = trial(1, age=2 * DAY, variant=variant, results=[result], duration_days=1)
    assert row(tables, "trial_pairs")["left_out"] == why


def test_an_execution_counts_once_it_is_judged_or_idle():
    tables = trial(2, age=5 * MINUTE, results=[None], max_pairs=2)
    assert [row(tables)[key] for key in ("state", "pairs", "left_out")] == [
        "running",
        1,
        ["running"],
    ]
    assert row(trial(2, age=HOUR, results=[None], max_pairs=2))["state"] == "complete"
    assert row(trial(2, age=14 * DAY))["state"] == "expired"


def test_an_agents_word_on_its_own_work_is_no_assessment():
    tables = trial(1)
    tables["events"][-1]["detail"] = json.dumps({"result": "achieved", "strength": "self_report"})
    found = row(tables)
    assert (found["pairs"], found["judged_pairs"], found["variant"]["assessed"]) == (1, 0, 0)


@pytest.mark.parametrize(
    ("earlier", "latest", "level"),
    [
        pytest.param({"pairs": 0}, {"pairs": 0}, "unknown", id="no pairs"),
        pytest.param({"pairs": 2}, {"pairs": 2}, "observed", id="four"),
        pytest.param({"pairs": 2}, {"pairs": 3, "results": [None] * 2}, "supported", id="3 of 5"),
        pytest.param({"pairs": 2}, {"pairs": 3, "results": [None] * 3}, "observed", id="2 of 5"),
        pytest.param({}, {"pairs": 9}, "supported", id="nineteen"),
        pytest.param({}, {"results": [None] * 2}, "trusted", id="18 of 20"),
        pytest.param({}, {"results": [None] * 3}, "supported", id="17 of 20"),
        pytest.param({}, {"results": ["partial"]}, "observed", id="worse quality"),
        pytest.param({}, {"min_improvement_pct": 60}, "observed", id="the latest terms count"),
        pytest.param({"age": 91 * DAY}, {}, "supported", id="half has expired"),
        pytest.param({"age": 92 * DAY}, {"age": 91 * DAY}, "unknown", id="all has expired"),
    ],
)
def test_evidence_pools_a_routes_trials(earlier, latest, level):
    tables = trial(id="b", tables=trial(id="a", **{"age": 20 * DAY} | earlier), **latest)
    assert row(tables, "route_evidence")["level"] == level


def test_the_router_is_told_of_a_trusted_route_until_its_oldest_pair_expires(monkeypatch):
    tables = trial(id="a", age=89 * DAY)
    note_trusted_routes(run(tables))
    assert trusted_model("mock", "big") is None
    note_trusted_routes(run(trial(id="b", tables=tables)))
    assert (trusted_model("mock", "big-20261101"), trusted_model("other", "big")) == ("small", None)
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + DAY + HOUR).isoformat())
    assert trusted_model("mock", "big") is None


def test_which_experiment_is_compared_and_why_none_is():
    tables = trial(2, "a", 9 * DAY)
    trial(2, "b", 5 * DAY, tables)
    trial(2, "c", 2 * DAY, tables, results=[None] * 2)
    found = experiments_of(run(tables))

    def choice(days, wanted=None):
        experiment, words = chosen(found, wanted, NOW - days * DAY)
        return experiment and experiment.experiment_id, words

    assert choice(30) == (
        "experiment:b",
        "Compared experiment:b, the latest of 2 that can be compared. "
        "For experiment:a, give --experiment-id.",
    )
    assert "the only one of 2" in choice(7)[1]
    assert choice(1) == (None, None)
    assert choice(1, "a") == ("experiment:a", None)
    assert choice(3) == choice(30, "experiment:c")
    assert choice(3)[0] is None
    assert "no pair has an outcome" in choice(3)[1]
    with pytest.raises(UsageError, match="no experiments"):
        choice(30, "d")


def test_equal_arms_rarely_have_a_winner_however_often_one_looks():
    rows = looks(simulated(range(200), 10, 1.0, success=(1, 1)), first=8)
    assert ever(rows, ANY_WINNER) <= 5


def test_a_planted_gain_and_a_planted_drop_in_quality_are_found():
    won = pl.col("verdict") == "variant"
    gain = looks(simulated(range(20), 10, 0.5, 0.6, (1, 1)), first=10)
    drop = looks(simulated(range(20), 10, 0.5, 0.6, (0.9, 0.4)), first=10)
    assert ever(gain, won) >= 80
    assert ever(drop, pl.col("harm")) >= 90
    assert ever(drop, won) <= 10


def test_equal_arms_rarely_support_a_route():
    run = simulated(range(100), 12, 0.5, success=(1, 1))
    assert ever_at(run, ["supported", "trusted"], first=5) <= 5


@pytest.mark.parametrize(
    ("failures", "harm", "verdict"),
    [
        (0, "does not show that quality is equal", "The variant wins"),
        (1, "Possible harm, not established", "cannot tell that from luck"),
        (9, "Harm: success fell, by more than luck", "breaks a guardrail"),
    ],
)
def test_only_an_established_drop_in_success_is_called_harm(failures, harm, verdict):
    made = run(trial(results=["not_achieved"] * failures))
    [found] = experiments_of(made)
    said = " ".join(map(str, _randomized(found, evidence_for(made, found))))
    assert (harm in said, verdict in said) == (True, True)
