"""The forecast and its band."""

import re
from dataclasses import astuple
from datetime import date
from itertools import dropwhile
from math import sqrt
from random import Random

import pytest

from lines import CLAUDE, append, claude_reply, write
from spending import MILLION, OPUS, shown, spend, worth
from support import DAY, HOUR, NOW
from tokenops.pipelines.lake.refresh import refresh
from tokenops.reports.answer import opened
from tokenops.reports.spend import by_key
from tokenops.reports.spend.options import SpendOptions
from tokenops.transforms.money import holt
from tokenops.transforms.money.holt import fit

UNPRICED = {"model": "no-such-model", "input_tokens": 1}


def plain_holt(series, steps):
    level, trend, squares = series[0], series[1] - series[0], 0
    for value in series[1:]:
        squares += (value - level - trend) ** 2
        before, level = level, 0.6 * value + 0.4 * (level + trend)
        trend = 0.3 * (level - before) + 0.7 * trend
    expected, reach = level + steps * trend, 1.96 * sqrt(squares / (len(series) - 2) * steps)
    return [max(0, value) for value in (expected, expected - reach, expected + reach)]


@pytest.mark.parametrize("seed", range(25))
def test_holt_matches_a_plain_loop(seed):
    rng = Random(seed)
    series = [rng.choice([0.0, rng.uniform(0, 300)]) for _ in range(4 + seed)]
    for steps in (1, 2, 30):
        assert fit(series).ahead(steps) == pytest.approx(plain_holt(series, steps))


@pytest.mark.parametrize(
    ("series", "method", "next_day"),
    [
        pytest.param([1, 3], "linear", (5, None, None), id="two points have no band"),
        pytest.param([9, 2], "linear", (0, None, None), id="never below zero"),
        # The line is 11, 14, 17, and misses by -1, 2, -1.
        pytest.param(
            [10, 16, 16], "linear", (20, 20 - 1.96 * sqrt(6), 20 + 1.96 * sqrt(6)), id="three"
        ),
        pytest.param([2, 4, 6, 8], "holt", (10, 10, 10), id="a perfect fit"),
        pytest.param([0, 0, 0, 0], "holt", (0, 0, 0), id="all idle"),
    ],
)
def test_short_and_plain_series(series, method, next_day):
    assert fit(series).method == method
    assert fit(series).ahead(1) == pytest.approx(next_day)


@pytest.mark.parametrize(
    ("window", "total"),
    [
        ({}, 5 + 20 + 1000),
        ({"since": "2h"}, 1000),
        ({"since": "all"}, 1935),
        ({"since": "all", "until": "2026-12-01"}, 900),
    ],
    ids=str,
)
def test_the_history_is_the_closed_days_since_the_first_use_whatever_the_window(window, total):
    spent = {40: 900, 8: 10, 6: 5, 2: 20, 0: 1000}
    turns = [worth(usd, time=NOW - ago * DAY - HOUR) for ago, usd in spent.items()]
    result = spend(turns, forecast_days=3, **window)
    assert result.total.api_equivalent_usd == total
    assert [day.day for day in result.forecast.days] == [date(2027, 1, n) for n in (3, 4, 5)]
    for steps, day in enumerate(result.forecast.days, 1):
        assert astuple(day)[1:] == pytest.approx(plain_holt([10, 0, 5, 0, 0, 0, 20, 0], steps))


def test_the_history_is_four_weeks_of_local_days():
    opens = NOW - 28 * DAY - 4 * HOUR  # midnight in Los Angeles
    closes = NOW - 4 * HOUR
    turns = [worth(90, time=opens - HOUR), worth(7, time=opens)]
    turns += [worth(9, time=closes - HOUR), worth(90, time=closes)]
    forecast = spend(turns, forecast=True, tz="America/Los_Angeles").forecast
    assert (forecast.history_days, len(forecast.days)) == (28, 7)
    assert astuple(forecast.days[0])[1:] == pytest.approx(plain_holt([7, *[0] * 26, 9], 1))


def test_the_view_marks_a_forecast_whose_history_lacks_prices():
    turns = [worth(1, time=NOW - 2 * DAY), worth(3, time=NOW - DAY), UNPRICED | {"time": NOW - DAY}]
    text = shown(spend(turns, forecast_days=2))
    assert re.search(r"2027-01-03 +\$5\.00 +- +-\n2027-01-04 +\$7\.00 ", text)
    assert "2 days from today: $12.00+\n+ its history leaves out 1 unpriced turn." in text


@pytest.mark.parametrize(
    "turns",
    [
        pytest.param([worth(5, time=NOW - DAY), worth(5)], id="one closed day"),
        pytest.param([UNPRICED | {"time": NOW - 9 * DAY}], id="no prices"),
    ],
)
def test_too_little_history_is_no_forecast(turns):
    result = spend(turns, forecast=True)
    assert (result.forecast.days, result.forecast.api_equivalent_usd) == ([], None)
    assert "No forecast" in shown(result)


@pytest.mark.parametrize(
    ("series", "counted"),
    [
        pytest.param([4, 0, 6, 5, 9, 7, 28], [4, 0, 6, 5, 9, 7, 6], id="yesterday"),
        pytest.param([28, 0, 6, 5, 9, 7, 4], [6, 0, 6, 5, 9, 7, 4], id="the first day"),
        pytest.param([4, 0, 6, 5, 9, 7, 27], None, id="three times is no spike"),
        pytest.param([4, 6, 5, 9, 7, 30, 40], None, id="two days are a new level"),
        pytest.param([0, 0, 6, 5, 9, 7, 28], None, id="too few worked days to tell"),
    ],
)
def test_a_lone_spike_counts_as_the_median_worked_day(series, counted):
    turns = [worth(usd, time=NOW - (7 - at) * DAY) for at, usd in enumerate(series) if usd]
    result = spend(turns, forecast=True)
    history = list(dropwhile(lambda usd: not usd, counted or series))
    assert astuple(result.forecast.days[6])[1:] == pytest.approx(plain_holt(history, 7))
    day = (NOW - (7 - series.index(max(series))) * DAY).date()
    assert result.forecast.spike_day == (counted and day)
    assert (f"{day} was a lone spike" in shown(result)) == bool(counted)


def test_the_fit_of_a_refresh_serves_until_its_days_change(home, monkeypatch):
    def reply(ago, usd):
        at = NOW - HOUR - ago * DAY
        return claude_reply(f"m{ago}-{usd}", usd * MILLION // 5, 0, model=OPUS, at=at)

    def tomorrow():
        options = SpendOptions(forecast=True)
        with opened(["turns", "readings", "events"], options.window()) as context:
            return astuple(by_key.build(options, context).forecast.days[1])[1:]

    path = write(home / CLAUDE / "s1.jsonl", reply(4, 10), reply(3, 5), reply(2, 20), reply(1, 15))
    refresh()
    append(path, reply(0, 90))
    with monkeypatch.context() as patch:
        patch.delattr(holt, "smooth")
        assert tomorrow() == pytest.approx(plain_holt([10, 5, 20, 15], 2))
    append(path, reply(1, 10))
    assert tomorrow() == pytest.approx(plain_holt([10, 5, 20, 25], 2))
