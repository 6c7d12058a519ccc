"""Budgets over hand-made turns: periods, bases, scopes, thresholds, forecasts and alerts."""

import json
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from spending import configure, worth
from support import DAY, HOUR, NOW, frame
from tokenops.pipelines import budgets as jobs
from tokenops.pipelines import results
from tokenops.pipelines.lake.layout import configured_lake
from tokenops.pipelines.runner import Run
from tokenops.reports.answer import Context
from tokenops.reports.budgets.options import DAYS, BudgetOptions
from tokenops.reports.budgets.standing import build
from tokenops.reports.budgets.standing_view import view
from tokenops.reports.findings import worded
from tokenops.reports.views.terminal import show
from tokenops.settings import paths
from tokenops.settings.clock import last_days
from tokenops.transforms.contracts.base import contract_of
from tokenops.transforms.money import holt

TICK = timedelta(milliseconds=1)
UNPRICED = {"model": "no-such-model", "input_tokens": 10}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def metered(usd, **columns):
    return worth(usd, credential="metered", **columns)


def run_with(budgets, turns, config="", days=64, events=()):
    """A turn's `credential` is taken as its basis."""
    configure(f"budgets: [{budgets}]\n{config}")
    tables = {"turns": turns, "readings": (), "events": events}
    run = Run({name: frame(name, *rows) for name, rows in tables.items()}, last_days(days))
    priced = run["priced_turns"]
    basis = pl.col("credential")
    billed = pl.when(basis == "metered").then("api_equivalent_usd").when(basis == "plan").then(0)
    return run.varied(billed_turns=priced.with_columns(basis=basis, billed_usd=billed))


def listed(budgets, turns, config=""):
    return build(BudgetOptions(), Context(run_with(budgets, turns, config, DAYS), [], 0, False))


def window(budget, turns, config=""):
    rows = run_with(budget, turns, config)["budget_windows"].collect()
    return contract_of("budget_windows").validate(rows).row(0, named=True)


@pytest.mark.parametrize(
    ("scope", "event", "unknown", "state"),
    [
        pytest.param("", {}, 1, "partial", id="in the period"),
        pytest.param("", {"time": NOW - 2 * DAY}, 0, "ok", id="before it"),
        pytest.param(", workflow_id: a", {"workflow_id": "b"}, 0, "ok", id="of another workflow"),
        pytest.param(", tag: project=shop", {}, 1, "partial", id="of any tag"),
    ],
)
def test_a_response_of_unknown_usage_makes_a_window_a_floor(scope, event, unknown, state):
    budget = f"{{name: b, basis: tokens, window: daily, limit_tokens: 9000000000{scope}}}"
    events = [{"kind": "proxy_usage_unknown", "target": "openai"} | event]
    result = build(BudgetOptions(), Context(run_with(budget, [], events=events), [], 0, False))
    [row] = result.budgets
    assert (row.left_out, row.state) == (unknown, state)
    assert sum("1 proxied response is not all known" in w for w in result.warnings) == unknown


@pytest.mark.parametrize(
    ("zone", "now", "period", "opens", "resets"),
    [
        ("UTC", "2027-01-03T23:59", "weekly", "2026-12-28T00:00", "2027-01-04T00:00"),
        ("UTC", "2027-01-04T00:01", "weekly", "2027-01-04T00:00", "2027-01-11T00:00"),
        ("UTC", "2026-12-31T23:59", "monthly", "2026-12-01T00:00", "2027-01-01T00:00"),
        ("UTC", "2028-02-29T12:00", "monthly", "2028-02-01T00:00", "2028-03-01T00:00"),
        ("Asia/Tokyo", "2027-01-31T15:30", "monthly", "2027-01-31T15:00", "2027-02-28T15:00"),
        ("America/Denver", "2027-02-01T06:00", "monthly", "2027-01-01T07:00", "2027-02-01T07:00"),
        # 23 hours, 25 hours, a week and a month that gain an hour, and a day with no midnight
        ("Europe/Berlin", "2027-03-28T12:00", "daily", "2027-03-27T23:00", "2027-03-28T22:00"),
        ("Europe/Berlin", "2026-10-25T22:30", "daily", "2026-10-24T22:00", "2026-10-25T23:00"),
        ("Europe/Berlin", "2026-10-25T22:30", "weekly", "2026-10-18T22:00", "2026-10-25T23:00"),
        ("Europe/Berlin", "2026-10-31T22:59", "monthly", "2026-09-30T22:00", "2026-10-31T23:00"),
        ("America/Santiago", "2026-09-06T12:00", "daily", "2026-09-06T04:00", "2026-09-07T03:00"),
    ],
)
def test_a_window_is_the_local_calendar_period(monkeypatch, zone, now, period, opens, resets):
    monkeypatch.setenv("TOKENOPS_NOW", at(now).isoformat())
    turns = [{"time": at(opens) - TICK, "input_tokens": 1}, {"time": at(opens), "input_tokens": 20}]
    budget = f"{{name: b, basis: tokens, limit_tokens: 10, window: {period}}}"

    (row,) = listed(budget, turns, f"timezone: {zone}").budgets

    assert (row.opened_at, row.resets_at, row.used) == (at(opens), at(resets), 20)


PLAN, UNKNOWN = worth(4, credential="plan"), worth(2)
NO_PRICE = UNPRICED | {"credential": "metered"}


@pytest.mark.parametrize(
    ("basis", "turns", "used", "unpriced", "unknown", "state"),
    [
        pytest.param("spend", [], 0, 0, 0, "ok", id="no turns cost nothing"),
        pytest.param("spend", [metered(1), PLAN], 1, 0, 0, "ok", id="a plan bills nothing"),
        pytest.param("spend", [UNKNOWN], None, 0, 1, "unknown", id="unknown billing"),
        pytest.param("spend", [NO_PRICE], None, 1, 0, "unknown", id="billed at no known price"),
        pytest.param("spend", [PLAN, UNKNOWN, NO_PRICE], 0, 1, 1, "partial", id="a floor"),
        pytest.param("spend", [metered(10), UNKNOWN], 10, 0, 1, "exceeded", id="a floor can trip"),
        pytest.param("spend", [UNPRICED | {"credential": "plan"}], 0, 0, 0, "ok", id="covered"),
        pytest.param("equivalent", [metered(1), PLAN, UNKNOWN], 7, 0, 0, "ok", id="all has value"),
        pytest.param("equivalent", [UNPRICED], None, 1, 0, "unknown", id="no price"),
        pytest.param("equivalent", [UNPRICED, PLAN], 4, 1, 0, "partial", id="some price"),
        pytest.param("spend", [metered(7.49)], 7.49, 0, 0, "ok", id="under the warning"),
        pytest.param("spend", [metered(7.5)], 7.5, 0, 0, "warning", id="at the warning"),
        pytest.param("spend", [metered(9.5)], 9.5, 0, 0, "critical", id="at the alert"),
        pytest.param("spend", [metered(0.1)] * 100, 10, 0, 0, "exceeded", id="dimes add up"),
    ],
)
def test_what_counts_against_ten_dollars(basis, turns, used, unpriced, unknown, state):
    row = window(f"{{name: b, basis: {basis}, limit_usd: 10}}", turns)

    assert row["used"] == pytest.approx(used)
    assert (row["unpriced_turns"], row["unknown_billing_turns"]) == (unpriced, unknown)
    assert row["state"] == state


def test_tokens_count_all_four_kinds_against_the_budgets_own_thresholds():
    turn = UNPRICED | {"output_tokens": 1, "cache_read_tokens": 20, "cache_write_tokens": 9}
    row = window("{name: b, basis: tokens, limit_tokens: 100, warn_at: 0.2, crit_at: 0.4}", [turn])

    assert (row["used"], row["used_percent"], row["state"]) == (40, 40, "critical")


@pytest.mark.parametrize("seed", range(5))
def test_scoped_windows_agree_with_counting_turn_by_turn(monkeypatch, seed):
    chance, zone = random.Random(seed), ZoneInfo("America/New_York")
    now = at("2026-11-01T12:00") + chance.randrange(-100, 100) * HOUR
    monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
    turns = [
        {
            "time": now - chance.randrange(1, 40 * 24) * HOUR / chance.choice([1, 20]),
            "input_tokens": chance.randrange(1000),
            "workflow_id": chance.choice(["w", "x", None]),
            "subagent_id": chance.choice(["a", None]),
            "branch": chance.choice(["acme/fix", "main", None]),
        }
        for _ in range(300)
    ]
    scopes = {
        "": {},
        "workflow_id: w": {"workflow_id": "w"},
        "agent_id: a, tag: client=Acme": {"subagent_id": "a", "branch": "acme/fix"},
    }
    periods = {"daily": "%Y%j", "weekly": "%G%V", "monthly": "%Y%m"}
    windows = ", ".join(f"{{window: {period}, limit_tokens: 9}}" for period in periods)
    budgets = ", ".join(
        f"{{name: b{n}, basis: tokens, windows: [{windows}], {scope}}}"
        for n, scope in enumerate(scopes)
    )
    rules = "allocation: {rules: [{branch_prefix: acme/, tags: {client: Acme}}]}"

    found = run_with(budgets, turns, f"timezone: {zone.key}\n{rules}")["budget_windows"].collect()

    assert found["used"].to_list() == [
        sum(
            turn["input_tokens"]
            for turn in turns
            if wanted.items() <= turn.items()
            and turn["time"].astimezone(zone).strftime(form) == now.astimezone(zone).strftime(form)
        )
        for wanted in scopes.values()
        for form in periods.values()
    ]


def daily(*dollars, **columns):
    """One metered turn on each of the days that end with yesterday."""
    days = enumerate(reversed(dollars), 1)
    return [metered(usd, time=NOW - back * DAY, **columns) for back, usd in days if usd]


# It is noon on Sunday 3 January: half of today and 28 more days are left of the month.
@pytest.mark.parametrize(
    ("budget", "turns", "projected", "day"),
    [
        pytest.param("limit_usd: 100", daily(*[2] * 9), 4 + 1 + 56, None, id="a level month fits"),
        pytest.param("limit_usd: 11", daily(*[2] * 9), 61, 6, id="or reaches its limit exactly"),
        pytest.param("limit_usd: 12, window: weekly", daily(1, 2, 3, 4), 12.5, 3, id="rising"),
        pytest.param("limit_usd: 99", daily(10, 8, 6, 4), 10 + 1, None, id="never below zero"),
        pytest.param("limit_usd: 9, window: daily", daily(2, 4), 3, None, id="two days: a line"),
        # Level and trend after 5, 5, 5, 0 are 2 and -0.9: 1.1 for today.
        pytest.param("limit_usd: 9, window: daily", daily(5, 5, 5, 0), 0.55, None, id="idle is 0"),
        pytest.param(
            "limit_usd: 99, agent_id: a",
            daily(1, 1, 1, 1, subagent_id="a") + daily(50, 0, 9, 9, 9),
            2 + 0.5 + 28,
            None,
            id="a scope has its own history",
        ),
    ],
)
def test_a_forecast_adds_the_rest_of_the_window(budget, turns, projected, day):
    (row,) = listed(f"{{name: b, {budget}}}", turns).budgets

    assert row.projected == pytest.approx(projected)
    assert row.reaches_limit_on == (day and date(2027, 1, day))


def test_the_rest_of_a_long_day_is_its_share_of_25_hours(monkeypatch):
    now = at("2026-10-25T18:00")
    monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
    turns = [metered(10, time=now - back * DAY) for back in (1, 2, 3)]

    result = listed("{name: b, window: daily, limit_usd: 9}", turns, "timezone: Europe/Berlin")

    assert result.budgets[0].projected == pytest.approx(10 * 5 / 25)


def refuse_to_fit(monkeypatch):
    monkeypatch.setattr(holt, "fit", lambda _: pytest.fail("fitted"))


@pytest.mark.parametrize(
    ("budget", "turns"),
    [
        pytest.param("limit_usd: 99, basis: equivalent", daily(2, 2, 2, 2), id="equivalent"),
        pytest.param("limit_usd: 99, tag: client=x", daily(2, 2, 2, 2), id="tagged"),
        pytest.param("limit_usd: 1", daily(2, 2, 2, 2), id="spent already"),
        pytest.param("limit_usd: 99", daily(2), id="one day of history"),
        pytest.param("limit_usd: 99", [*daily(2, 2, 0, 0), PLAN], id="on a plan since"),
        pytest.param("limit_usd: 99", [*daily(2, 2, 0, 0), UNKNOWN], id="unknown"),
    ],
)
def test_nothing_is_fitted_where_no_forecast_applies(monkeypatch, budget, turns):
    refuse_to_fit(monkeypatch)

    (row,) = listed(f"{{name: b, {budget}}}", turns).budgets

    assert (row.projected, row.method, row.reaches_limit_on) == (None, None, None)


def test_findings_use_the_stored_forecast_and_never_fit(monkeypatch):
    def titles(budget="{name: b, limit_usd: 11}"):
        run = run_with(budget, daily(*[2] * 9))
        return [found.title for found in worded(run["budget_findings"])]

    with configured_lake().lock():
        configured_lake().begin()
    assert titles() == []
    run = run_with("{name: b, limit_usd: 11}", daily(*[2] * 9))
    results.store(jobs.TRENDS, jobs.fit_trends(run))
    refuse_to_fit(monkeypatch)

    assert titles() == ["Budget b is heading over its monthly limit on Wed 6 Jan"]
    assert jobs.fit_trends(run)["level"].to_list() == pytest.approx([2])
    assert titles("{name: b, limit_usd: 11, agent_id: other}") == []
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + DAY).isoformat())  # 4 + 1 + 2 + 2 + 2
    assert titles() == ["Budget b is heading over its monthly limit on Thu 7 Jan"]
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + 2 * DAY).isoformat())
    assert titles() == []


@pytest.mark.parametrize(
    ("turns", "level", "title", "command"),
    [
        ([metered(8)], "notice", "has used 80% of its daily limit", "spend --since today"),
        ([metered(9.99)], "warn", "has used 99% of its daily limit", "spend --since today"),
        ([metered(11)], "warn", "is spent for the day", "spend --since today"),
        ([UNKNOWN], "notice", "cannot tell what this day has cost", "plan set"),
        ([NO_PRICE, PLAN], "info", "knows only part of what this day has cost", "pricing refresh"),
    ],
)
def test_a_finding_says_what_to_do_next(turns, level, title, command):
    run = run_with("{name: b, window: daily, limit_usd: 10}, {name: c, limit_usd: 999}", turns)

    found = worded(run["budget_findings"].filter(pl.col("id") == "budget-b-daily"))

    assert [(each.level, each.title) for each in found] == [(level, f"Budget b {title}")]
    assert found[0].command.startswith(f"tokenops {command}")


def test_every_stage_keeps_its_contract_with_budgets():
    budgets = "{name: a, limit_usd: 11}, {name: b, basis: tokens, limit_tokens: 5000000}"
    run = run_with(budgets, [*daily(2, 2, 2, 2), UNKNOWN])
    for name in ("budget_history", "fitted_budget_trends", "budget_outlook", "budget_findings"):
        assert contract_of(name).validate(run[name].collect()).height == 2


def test_the_list_marks_what_it_cannot_know_or_enforce(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    budgets = (
        "{name: team, windows: [{limit_usd: 100}, {window: daily, limit_usd: 9, mode: hard}]}, "
        "{name: flat, limit_usd: 5, agent_id: a}, {name: acme, limit_usd: 5, tag: client=Acme}"
    )
    yesterday = {"time": NOW - DAY}
    turns = [metered(20, **yesterday), UNKNOWN, PLAN | yesterday | {"subagent_id": "a"}]

    show(listed(budgets, turns), view, "never")

    out, err = capsys.readouterr()
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert "team (spend) monthly $20.00+ $100.00 20%+ partial 28d 12h" in lines
    assert "daily unknown $9.00 - unknown 12h" in lines
    assert "team, daily: hard (ask), in shadow as the boundary budget-team-daily." in lines
    assert "whether a plan covered 1 turn of 3" in err
    assert "flat: a plan covered every turn" in err
    assert "no allocation rule sets client=Acme" in err


def refreshed(monkeypatch, now, turns):
    """Run the alert job at a moment, and return every event so far."""
    monkeypatch.setenv("TOKENOPS_NOW", now.isoformat())
    budget = "{name: b, basis: equivalent, window: daily, limit_usd: 10}"
    results.store(jobs.ALERTS, jobs.record_alerts(run_with(budget, turns)))
    spooled = "".join(path.read_text() for path in sorted(paths.data_dir().glob("spool/*")))
    events = [json.loads(line) for line in spooled.splitlines() if line]
    return [(e["kind"], json.loads(e["detail"])["opened_at"][:10]) for e in events]


def test_each_alert_is_recorded_once_per_period(monkeypatch):
    hours = {-1: 8, 1: 0.1, 3: 5, 5: 5, 23: 10}
    turns = [worth(usd, time=NOW + hour * HOUR) for hour, usd in hours.items()]
    for hour in (0, 2, 4, 6, 13, 24):
        refreshed(monkeypatch, NOW + hour * HOUR, turns)

    assert refreshed(monkeypatch, NOW + 25 * HOUR, turns) == [
        ("budget.threshold_reached", "2027-01-03"),
        ("budget.exceeded", "2027-01-03"),
        ("budget.exceeded", "2027-01-04"),
    ]


def test_a_period_that_filled_and_ended_between_refreshes_is_recorded(monkeypatch):
    turns = [worth(11, time=NOW + HOUR), worth(11, time=NOW - DAY)]
    assert refreshed(monkeypatch, NOW, turns) == []

    assert refreshed(monkeypatch, NOW + DAY, turns) == [("budget.exceeded", "2027-01-03")]
