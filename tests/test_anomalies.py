"""Unusual spend: which days are flagged, what drove them, and when the fit is paid for."""

import math
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from bench import anomalies as study
from lines import CLAUDE, append, claude_reply, write
from spending import MILLION, OPUS, configure, worth
from support import DAY, HOUR, NOW, run_of
from tokenops.pipelines.lake.refresh import refresh
from tokenops.pipelines.results import stored
from tokenops.reports.answer import opened
from tokenops.reports.findings import worded
from tokenops.settings.clock import last_days
from tokenops.transforms.money import anomalies_band
from tokenops.transforms.money.anomalies_band import Band, band

HAIKU = "claude-haiku-4-5"  # $1 for a million input tokens
PLAN = "plans:\n  anthropic: claude-max-20x\n"
USAGE, SPEND = "anomaly-usage-2027-01-03", "anomaly-spend-2027-01-03"


def day(ago, usd, sessions=4, **columns):
    at = {"time": NOW - HOUR - ago * DAY}
    share = worth(usd / sessions, **at | columns)
    return [{"session_id": f"s{ago}-{n}"} | share for n in range(sessions if usd else 0)]


def days(*amounts, **columns):
    """The last amount is today's."""
    return [turn for ago, usd in enumerate(amounts[::-1]) for turn in day(ago, usd, **columns)]


def found(turns, **given):
    return worded(run_of(35, given, turns=turns)["anomaly_findings"])


def drivers(finding):
    return [tuple(each.values()) for each in finding.figures["drivers"]]


WEEK = [50, 50, 50, 50, 50, 10, 10]


@pytest.mark.parametrize(
    ("amounts", "flagged"),
    [
        pytest.param([20] * 10 + [200], [USAGE], id="ten days are enough"),
        pytest.param([20] * 9 + [200], [], id="nine are not"),
        pytest.param([20] + [0] * 9 + [200], [USAGE], id="idle days are history"),
        pytest.param([200] * 28 + [251], [USAGE], id="over a quarter more"),
        pytest.param([200] * 28 + [249], [], id="over the band but under a quarter more"),
        pytest.param([2] * 28 + [7.1], [USAGE], id="over five dollars more"),
        pytest.param([2] * 28 + [6.9], [], id="tripled but under five dollars more"),
        pytest.param([10, 40, 20] * 9 + [45], [], id="past both floors but inside the band"),
        pytest.param([20] * 28 + [0.5], [], id="a fall"),
        pytest.param([20] * 28 + [200, 0], ["anomaly-usage-2027-01-02"], id="yesterday"),
        pytest.param([20] * 28 + [200, 20, 20], [], id="the day before is past"),
        pytest.param([20] * 28 + [60, 300], [USAGE, "anomaly-usage-2027-01-02"], id="both days"),
        pytest.param(WEEK * 4 + [50], [], id="the first day after a weekend"),
        pytest.param(WEEK * 4 + [50] * 5 + [40], [USAGE], id="a weekend as busy as a weekday"),
        pytest.param(([50] * 5 + [0, 0]) * 4 + [50] * 6, [], id="working a weekend for once"),
        pytest.param([30, 50, 0, 0, 0, 0, 0] * 4 + [30, 50], [], id="two days a week"),
        pytest.param(WEEK * 2 + [0] * 14 + [50], [], id="back from a holiday"),
        pytest.param(WEEK * 2 + [0] * 14 + [150], [USAGE], id="a holiday hides no tripled day"),
    ],
)
def test_which_days_are_unusual(amounts, flagged):
    assert [finding.id for finding in found(days(*amounts))] == flagged


def test_the_band_of_a_steady_history_has_the_least_spread():
    t_with_27_degrees = 2.0518
    assert band([19.0] * 28) == pytest.approx((19, 20 * math.exp(t_with_27_degrees / 10) - 1), 1e-4)


@pytest.mark.parametrize("history", [[], [None] * 28, [5.0], [-3.0] * 28, [math.nan] * 28])
def test_a_degenerate_history_gives_no_false_band(history):
    assert band(history) == Band()


def test_a_fit_that_fails_gives_no_finding(monkeypatch):
    monkeypatch.setattr(anomalies_band, "smooth", lambda *_: (math.inf, 0.0, 1.0))
    assert found(days(*[20] * 28, 200)) == []


def test_a_day_of_unpriced_turns_is_unknown_and_not_idle():
    turns = day(10, 20) + day(9, 20, model="unlisted") + day(0, 200)
    assert found(turns) == []
    assert len(found(turns + day(11, 20))) == 1


def test_a_day_runs_between_local_midnights_when_the_clocks_change(monkeypatch):
    """25 October 2026 has 25 hours in Berlin: from 22:00 UTC to 23:00 UTC."""
    monkeypatch.setenv("TZ", "Europe/Berlin")
    monkeypatch.setenv("TOKENOPS_NOW", "2026-10-26T12:00:00Z")
    start, end = datetime(2026, 10, 24, 22, tzinfo=UTC), datetime(2026, 10, 25, 23, tzinfo=UTC)
    turns = [worth(20, time=start - HOUR / 2 - ago * DAY) for ago in range(28)]
    turns += [worth(30, time=start), worth(30, time=end - HOUR / 2), worth(7, time=end)]
    [finding] = found(turns)
    assert (finding.id, finding.figures["usd"]) == ("anomaly-usage-2026-10-25", 60)


def test_no_driver_accounts_for_more_than_the_whole_rise():
    """The usual $20 of another model is gone, so one session adds $100 to a rise of $80."""
    [finding] = found(days(*[20] * 28, 0, model=HAIKU) + day(0, 100, 1))
    assert ("session", "s0-0", 100, 100) in drivers(finding)
    assert finding.figures["cause_percent"] == 100


def test_a_first_billed_day_on_a_plan_outranks_its_usage():
    configure(PLAN)
    billed = day(0, 24, 1, credential="key", session_id="keyed")
    [finding] = found(days(*[6] * 29, credential="login") + billed)
    assert (finding.id, finding.level) == (SPEND, "warn")
    assert finding.title == "Billed spend on Sun 3 Jan was $24.00, $24.00 over the usual $0.00"
    assert finding.figures["cause"] == "metered-on-plan"
    assert "covered 20% of the day, and 100% before" in finding.evidence
    assert drivers(finding)[:3] == [
        ("model", OPUS, 24, 100),
        ("biller", "anthropic", 24, 100),
        ("basis", "metered", 24, 100),
    ]


def test_billing_through_another_endpoint_names_it():
    configure(PLAN)
    [finding] = found(days(*[24] * 28, 0) + day(0, 24, route="bedrock"))
    assert "billed per token through bedrock" in finding.evidence
    assert ("biller", "anthropic via bedrock", 24, 100) in drivers(finding)


def test_someone_who_always_pays_by_the_token_is_not_told_about_the_plan():
    configure(PLAN)
    [finding] = found(days(*[20] * 28, 60, credential="key"))
    assert (finding.id, finding.figures["cause"]) == (SPEND, "spike")


@pytest.mark.parametrize(
    ("opus_before", "cause"),
    [pytest.param(0, "pricier-model", id="new"), pytest.param(20, "spike", id="already in use")],
)
def test_a_pricier_model_is_the_cause_only_if_it_took_over(opus_before, cause):
    haiku = days(*[1] * 28, 0, model=HAIKU, input_tokens=2 * MILLION)
    [finding] = found(haiku + days(*[opus_before] * 28, 60))
    assert finding.figures["cause"] == cause
    assert drivers(finding)[0][:3] == ("model", OPUS, 60 - opus_before)
    assert ("100% of the tokens, up from 0%, at 5× your" in finding.evidence) == (cause != "spike")


@pytest.mark.parametrize(("usd", "cause"), [(61, "one-session"), (59, "spike")])
def test_one_session_is_the_cause_from_three_fifths_of_the_rise(usd, cause):
    runaway = day(0, usd, 1, session_id="runaway", repository="/home/me/secret/shop")
    [finding] = found(days(*[20] * 28, 120 - usd) + runaway)
    assert finding.figures["cause"] == cause
    assert ("repository", "shop", usd, usd) in drivers(finding)
    sessions = [each[1:3] for each in drivers(finding) if each[0] == "session"]
    assert sessions == [("runaway", usd), ("s0-0", (120 - usd) / 4), ("s0-1", (120 - usd) / 4)]
    assert "secret" not in repr(finding)


def test_a_band_fitted_on_another_past_flags_nothing():
    turns = days(*[60] * 29)
    cheap_past = run_of(35, turns=days(*[20] * 29))["spend_bands"]
    assert found(turns, known_bands=cheap_past) == []


def fits_in_a_refresh():
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", "refresh"]
    return "statsmodels" in subprocess.run(command, capture_output=True, text=True).stderr


def reply(ago, usd):
    return claude_reply(f"m{ago}", usd * MILLION // 5, 0, model=OPUS, at=NOW - HOUR - ago * DAY)


def test_bands_are_fitted_once_and_today_is_judged_live(home, monkeypatch):
    path = write(home / CLAUDE / "s1.jsonl", *(reply(ago, 20) for ago in range(1, 10)))
    refresh()
    assert stored("spend_bands").frame.is_empty()
    append(path, reply(10, 20))
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + 2 * HOUR).isoformat())
    refresh()
    append(path, reply(0, 90))
    with opened(["turns", "readings"], last_days(35)) as context:
        [finding] = worded(context.run["anomaly_findings"])
    assert finding.title.endswith("was $90.00, $70.00 over the usual $20.00")
    monkeypatch.setenv("TOKENOPS_NOW", (NOW + 4 * HOUR).isoformat())
    assert not fits_in_a_refresh()


def test_a_small_study_is_near_the_published_one():
    """The limits allow for the sampling error of so few histories."""
    false, tripled = study.ordinary_and_tripled(range(15), 0.3)
    assert false < 1.5
    assert tripled > 85
    assert study.ordinary_and_tripled(range(15), 0.8)[0] < 1.5
    for cause in study.CAUSES:
        flagged, right = study.caught(range(10), 0.3, cause)
        assert flagged == right >= 70
