"""How often the holdout finds a planted saving, and claims one that is not there.

Prints the tables of docs/savings.md. The statistic was chosen on other seeds.
"""

from math import exp
from random import Random

import polars as pl

from tokenops.settings.sections.coach import MOST_HELD_PERCENT
from tokenops.transforms.coach.savings import holdout_savings

SIZES, SIGMAS, SAVED = (100, 300, 1000), (0.5, 1.0, 1.5), (0.25, 0.5)
MEAN_USD = 10


def verdicts(seeds, sessions, sigma, saved=0.0, *, ended=0.0, held_sigma=None):
    """One row per seed, from the real stage. A share `ended` of sessions spends nothing more."""
    rows = []
    for seed in seeds:
        rng = Random(f"{seed} {sessions} {sigma} {saved} {ended} {held_sigma}")
        for number in range(sessions):
            held = rng.random() < MOST_HELD_PERCENT / 100
            spread = held_sigma if held and held_sigma else sigma
            usd = MEAN_USD * rng.lognormvariate(0, spread) / exp(spread**2 / 2)
            usd *= (rng.random() >= ended) * (1 if held else 1 - saved)
            rows.append((str(seed), str(number), held, usd, False))
    columns = ["kind", "session_id", "held", "spend_after_usd", "compacted"]
    tipped = pl.LazyFrame(rows, columns, orient="row")
    return holdout_savings(tipped, tipped.select("kind", "session_id", committed=True)).collect()


def percent(found, holds):
    return 100 * len(found.filter(holds)) / len(found)


SAVING, LOSS = pl.col("established") & (pl.col("estimate") > 0), pl.col("high") < 0


def main(null_seeds=range(10_000, 10_400), planted_seeds=range(20_000, 20_100)):
    print(
        "| Sessions | σ | False saving | False loss | Finds 25% | Finds 50% | Interval holds it |"
    )
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for sessions, sigma in ((sessions, sigma) for sessions in SIZES for sigma in SIGMAS):
        none = verdicts(null_seeds, sessions, sigma)
        planted = [
            verdicts(planted_seeds, sessions, sigma, saved).with_columns(true=MEAN_USD * saved)
            for saved in SAVED
        ]
        covered = percent(
            pl.concat(planted).drop_nulls("low"), pl.col("true").is_between("low", "high")
        )
        shares = [percent(none, SAVING), percent(none, LOSS)]
        shares += [*(percent(each, SAVING) for each in planted), covered]
        cells = " | ".join(f"{share:.1f}%" for share in shares)
        print(f"| {sessions:,} | {sigma} | {cells} |", flush=True)
    print("\n| 300 sessions, σ 1, equal means | False saving | False loss |\n|---|--:|--:|")
    cases = {
        "Half spend nothing after the tip": {"ended": 0.5},
        "Held sessions have σ 1.5": {"held_sigma": 1.5},
        "Held sessions have σ 0.5": {"held_sigma": 0.5},
    }
    for name, case in cases.items():
        none = verdicts(null_seeds, 300, 1.0, **case)
        print(f"| {name} | {percent(none, SAVING):.1f}% | {percent(none, LOSS):.1f}% |", flush=True)


if __name__ == "__main__":
    main()
