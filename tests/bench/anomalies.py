"""How often an ordinary day is called unusual, and how often an unusual one is caught.

Prints the tables of docs/unusual-spend.md. The settings were chosen on other seeds.
"""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl

from tokenops.settings.cuts import HISTORY_DAYS
from tokenops.settings.thresholds.anomalies import FEWEST_DAYS
from tokenops.transforms.money import anomalies
from tokenops.transforms.money.anomalies_band import band

DAYS, MONTH, EVERY = 90, 30, 2
SIGMAS = (0.3, 0.5, 0.8)
WEEKDAY_USD, WEEKEND_SHARE, SESSIONS = 50, 0.2, 6
FIRST_NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
CAUSES = ("one-session", "pricier-model", "metered-on-plan")
HABITS = ("idle days", "idle weekends", "part time", "a holiday", "no weekend", "growth")


def history(rng, sigma, habit=None):
    monday, leaves = rng.randrange(7), rng.randrange(20, 70)

    def usd(day):
        weekend = (day - monday) % 7 > 4 and habit != "no weekend"
        idle = {
            "idle days": rng.random() < (0.7 if weekend else 0.15),
            "idle weekends": weekend,
            "part time": weekend or (habit == "part time" and rng.random() < 0.6),
            "a holiday": leaves <= day < leaves + 14,
        }
        size = WEEKDAY_USD * (WEEKEND_SHARE if weekend else 1) * rng.lognormvariate(0, sigma)
        return 0.0 if idle.get(habit) else size * (2 ** (day / 45) if habit == "growth" else 1)

    return [usd(day) for day in range(DAYS)]


def ordinary_and_tripled(seeds, sigma, habit=None):
    """False findings a month, and the percentage of worked days that are caught when tripled."""
    rows = []
    for seed in seeds:
        days = history(Random(f"{seed} {sigma} {habit}"), sigma, habit)
        for day in range(FEWEST_DAYS + seed % EVERY, DAYS, EVERY):
            rows.append({"usd": days[day]} | band(days[:day][-HISTORY_DAYS:])._asdict())
    judged = pl.DataFrame(rows)
    tripled = judged.filter(pl.col("usd") > 0).with_columns(pl.col("usd") * 3)
    flagged = anomalies.UNUSUAL.fill_null(False).mean()
    return MONTH * judged.select(flagged).item(), 100 * tripled.select(flagged).item()


def sessions(rng, day, usd):
    """A day's value in uneven parts, all on a plan and at a dollar for a million tokens."""
    weights = [rng.uniform(0.5, 1.5) for _ in range(SESSIONS)]
    return [
        {
            "time": FIRST_NOON + timedelta(day),
            "session_id": f"{day}-{number}",
            "model": "usual",
            "basis": "plan",
            "basis_reason": "covered",
            "api_equivalent_usd": usd * weight / sum(weights),
            "input_tokens": round(1e6 * usd * weight / sum(weights)),
        }
        for number, weight in enumerate(weights)
    ]


def injected(rng, day, usd, cause):
    """The first two causes triple the day. The third bills five of its six sessions."""
    first, *rest = ordinary = sessions(rng, day, usd)
    if cause == "one-session":
        runaway = {"api_equivalent_usd": 2 * usd, "input_tokens": round(2e6 * usd)}
        return [*ordinary, first | runaway | {"session_id": "runaway"}]
    if cause == "pricier-model":
        value = "api_equivalent_usd"
        return [each | {"model": "pricier", value: 3 * each[value]} for each in ordinary]
    return [first, *(each | {"basis": "metered", "basis_reason": "api_key"} for each in rest)]


def cause_found(rows, now):
    turns = pl.LazyFrame(rows).with_columns(
        pl.col("time").dt.cast_time_unit("ms"),
        *(pl.lit("one").alias(name) for name in ("provider", "harness", "repository")),
        *(pl.lit(None, pl.String).alias(name) for name in ("route", "remote")),
        **dict.fromkeys(("output_tokens", "cache_read_tokens", "cache_write_tokens"), 0),
        billed_usd=pl.col("api_equivalent_usd") * (pl.col("basis") == "metered"),
    )
    bands = anomalies.spend_bands(anomalies.spend_histories(turns, now, "UTC"))
    found = anomalies.anomaly_findings(turns, bands, now, "UTC").collect()["figures"]
    causes = {each["day"]: each["cause"] for each in map(json.loads, found)}
    return causes.get(now.date().isoformat())


def caught(seeds, sigma, cause):
    """The percentage of injected days that are flagged, and flagged with the right cause."""
    found = Counter()
    for seed in seeds:
        days = history(rng := Random(f"{seed} {sigma} {cause}"), sigma)
        day = rng.randrange(FEWEST_DAYS, DAYS)
        before = range(max(0, day - HISTORY_DAYS - 1), day)
        rows = [row for each in before for row in sessions(rng, each, days[each])]
        rows += injected(rng, day, days[day], cause)
        found[cause_found(rows, FIRST_NOON + timedelta(day, hours=6))] += 1
    return 100 - 100 * found[None] / len(seeds), 100 * found[cause] / len(seeds)


def main(seeds=range(1000, 1200)):
    print("| Days | σ | False findings a month | Tripled days caught |\n|---|--:|--:|--:|")
    for sigma, habit in [*((s, None) for s in SIGMAS), *((SIGMAS[0], h) for h in HABITS)]:
        false, tripled = ordinary_and_tripled(seeds, sigma, habit)
        print(f"| {habit or 'quiet weekends'} | {sigma} | {false:.2f} | {tripled:.1f}% |")
    print("\n| Injected | σ | Caught | With the right cause |\n|---|--:|--:|--:|")
    for cause in CAUSES:
        for sigma in SIGMAS:
            flagged, right = caught(seeds, sigma, cause)
            print(f"| `{cause}` | {sigma} | {flagged:.1f}% | {right:.1f}% |", flush=True)


if __name__ == "__main__":
    main()
