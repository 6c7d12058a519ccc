"""How often an experiment finds what was planted, and names a winner between equal arms.

Prints the tables of docs/experiments.md. Made-up rows go through the real stages, and each trial
is looked at after every pair. The risks were not chosen on these seeds.
"""

import json
import sys
from datetime import timedelta
from pathlib import Path
from random import Random

import polars as pl

sys.path.append(str(Path(__file__).parents[1]))

from support import run_of
from tokenops.pipelines.trials import paired_up
from tokenops.settings import clock
from tokenops.settings.thresholds.trials import (
    ARMS,
    ASSIGNMENT,
    MOST_PAIRS,
    STARTED,
    SUPPORTED,
    TRUSTED,
)

WINNER = pl.col("low_pct") > 0
ANY_WINNER = WINNER | (pl.col("high_pct") < 0)


def started(id, time, variant="small", **terms):
    detail = {"provider": "mock", "baseline_model": "big", "variant_model": variant, "limits": {}}
    detail |= {"objective_metric": "tokens", "min_improvement_pct": 10, "duration_days": 14}
    detail |= {"max_pairs": MOST_PAIRS} | terms
    return {"kind": STARTED, "target": id, "time": time, "detail": json.dumps(detail)}


def add_execution(tables, id, pair, arm, time, turn, result="achieved", **outcome):
    """Its assignment, its one turn and its outcome, each unless it is None."""
    name = f"{id} {pair} {arm}"
    dealt = json.dumps({"experiment_id": id, "execution_id": name, "pair": pair, "arm": arm})
    tables["decisions"].append(
        {"kind": ASSIGNMENT, "stage": "act", "time": time, "evidence": dealt}
    )
    if turn is not None:
        model = "big" if arm == "baseline" else "small"
        tables["turns"].append({"execution_id": name, "time": time, "model": model} | turn)
    if result:
        detail = json.dumps({"result": result, "strength": "human"} | outcome)
        tables["events"].append({"kind": "outcome", "target": name, "time": time, "detail": detail})


def simulated(seeds, pairs, sigma, saved=0.0, success=(0.9, 0.9)):
    """One route for each seed. `sigma` is of a log-normal, or "pareto" for an infinite variance."""
    tables, time = {"events": [], "decisions": [], "turns": []}, clock.now() - timedelta(days=1)
    for seed in seeds:
        rng = Random(f"{seed} {pairs} {sigma} {saved} {success}")
        for number in range(pairs):
            id, pair = f"{seed}-{number // MOST_PAIRS}", number % MOST_PAIRS + 1
            if pair == 1:
                planned = min(pairs, MOST_PAIRS)
                tables["events"].append(started(id, time, f"small-{seed}", max_pairs=planned))
            for arm, factor, chance in zip(ARMS, (1, 1 - saved), success, strict=True):
                size = rng.paretovariate(1.2) if sigma == "pareto" else rng.lognormvariate(0, sigma)
                result = "achieved" if rng.random() < chance else "not_achieved"
                at, turn = (
                    time + timedelta(minutes=number),
                    {"input_tokens": int(1e5 * size * factor)},
                )
                add_execution(tables, id, pair, arm, at, turn, result)
    return paired_up(run_of(**tables))


def looks(run, first):
    """The trials' results after each pair, from the `first` on."""
    pairs, experiments = run["trial_pairs"], run["experiments"]
    times = pairs.select(pl.col("time").unique().sort()).collect()["time"][first - 1 :]
    seen = (
        run.varied(trial_pairs=pairs.filter(pl.col("time") <= time), experiments=experiments)
        for time in times
    )
    return pl.concat(each["trial_results"].collect() for each in seen)


def ever(rows, holds):
    """The percentage of seeds for which it held at any look."""
    return 100 * rows.group_by("variant_model").agg(ever=holds.any())["ever"].mean()


def show(*cells):
    print(
        "|", " | ".join(f"{c:.1f}%" if isinstance(c, float) else c for c in cells), "|", flush=True
    )


def main(null_seeds=range(10_000, 10_500), planted_seeds=range(20_000, 20_100)):
    print("| Pairs | σ | False winner | Finds 25% | Finds 50% | Finds 75% |")
    print("|--:|--:|--:|--:|--:|--:|")
    for pairs, sigma in ((n, sigma) for n in (6, 10) for sigma in (0.25, 0.5, 1.0, "pareto")):
        false = ever(looks(simulated(null_seeds, pairs, sigma), first=6), ANY_WINNER)
        planted = (simulated(planted_seeds, pairs, sigma, saved) for saved in (0.25, 0.5, 0.75))
        show(str(pairs), str(sigma), false, *(ever(looks(r, first=pairs), WINNER) for r in planted))

    print("\n| Success, 10 pairs | Harm flagged | Harm established | Variant wins |")
    print("|---|--:|--:|--:|")
    for success in ((0.9, 0.9), (0.9, 0.7), (0.9, 0.5), (0.9, 0.1)):
        rows = looks(simulated(planted_seeds, 10, 0.25, 0.5, success), first=10)
        figures = (pl.col("harm"), pl.col("harm_established"), pl.col("verdict") == "variant")
        show("{:.0%} to {:.0%}".format(*success), *(ever(rows, each) for each in figures))


def ever_at(run, levels, first):
    """How many routes ever reach these levels. Intervals are slow, so a look passes over a route
    that has reached them, or whose typical pair is short of the 10% that they need."""
    routes = run["experiments"].select("experiment_id", "variant_model")
    pairs, reached = run["trial_pairs"].join(routes, on="experiment_id").collect(), []
    ratio = (pl.col("variant_tokens") / pl.col("baseline_tokens")).log().mean().exp()
    for time in pairs["time"].unique().sort()[first - 1 :]:
        seen = pairs.filter(pl.col("time") <= time, ~pl.col("variant_model").is_in(reached))
        seen = seen.filter(ratio.over("variant_model") < 0.901).drop("variant_model").lazy()
        asked = run["experiments"].join(seen, on="experiment_id", how="semi")
        rows = run.varied(trial_pairs=seen, experiments=asked)["route_evidence"].collect()
        reached += rows.filter(pl.col("level").is_in(levels))["variant_model"].to_list()
    return len(reached)


def pooled(null_seeds=range(30_000, 31_000), planted_seeds=range(40_000, 40_100)):
    print("\n| 30 pairs pooled, σ 0.5 | Ever supported | Ever trusted |\n|---|--:|--:|")
    for name, seeds, saved, success in (
        ("Equal arms", null_seeds, 0.0, (1, 1)),
        ("50% less", planted_seeds, 0.5, (0.9, 0.9)),
        ("50% less, success 90% to 70%", planted_seeds, 0.5, (0.9, 0.7)),
    ):
        run = simulated(seeds, 30, 0.5, saved, success)
        bars = (["supported", "trusted"], SUPPORTED.pairs), (["trusted"], TRUSTED.pairs)
        show(name, *(100 * ever_at(run, *bar) / len(seeds) for bar in bars))


if __name__ == "__main__":
    main()
    pooled()
