"""Exchange rates, from a real server on this machine."""

import json
import re
from datetime import date

import polars as pl
import pytest

from loopback import dripping, reply, serving
from spending import configure, shown, spend, worth
from support import DAY, HOUR, NOW, tokenops, tokenops_json
from tokenops.pipelines import exchange
from tokenops.pipelines.demo.home import write_home
from tokenops.pipelines.exchange import ExchangeRate, exchange_rate
from tokenops.reports.findings import worded
from tokenops.reports.money import amount
from tokenops.settings.sections.general import Money

XML = b"""<?xml version="1.0" encoding="UTF-8"?>
<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01"
    xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">
  <gesmes:subject>Reference rates</gesmes:subject>
  <gesmes:Sender><gesmes:name>European Central Bank</gesmes:name></gesmes:Sender>
  <Cube>
    <Cube time='2026-12-31'>
      <Cube currency='USD' rate='1.2500'/>
      <Cube currency='JPY' rate='187.50'/>
      <Cube currency='GBP' rate='0.87500'/>
    </Cube>
  </Cube>
</gesmes:Envelope>"""
GOOD, DOWN = reply(XML), reply(status="503 Service Unavailable")
EURO = ExchangeRate("EUR", 0.8, date(2026, 12, 31), "ecb")


def rate(url, currency="EUR", **more):
    return exchange_rate(Money(currency, rate_url=url, **more))


def test_one_download_serves_every_currency():
    with serving(GOOD) as (url, asked):
        assert rate(url) == (EURO, [])
        assert [rate(url, code)[0].per_usd for code in ("JPY", "GBP")] == [150, 0.7]
        missing, (warning,) = rate(url, "ARS")
    assert (missing.per_usd, len(asked)) == (None, 1)
    assert re.search("ARS.*publishes none.*money.per_usd", warning)


def test_a_try_is_made_once_a_day_and_a_failure_keeps_the_old_rate(monkeypatch):
    newer = reply(XML.replace(b"1.2500", b"2").replace(b"2026-12-31", b"2027-01-05"))
    seen = []
    with serving(GOOD, DOWN, newer) as (url, asked):
        for hours in (0, 23, 24, 47, 48, -24):  # the last is a clock set back
            monkeypatch.setenv("TOKENOPS_NOW", (NOW + hours * HOUR).isoformat())
            found, warnings = rate(url)
            stale = any(re.search("503.*rate of 2026-12-31", each) for each in warnings)
            seen.append((len(asked), found.per_usd, stale))
    assert seen == [
        (1, 0.8, False),
        (1, 0.8, False),
        (2, 0.8, True),
        (2, 0.8, True),
        (3, 0.5, False),
        (4, 0.5, False),
    ]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        pytest.param(DOWN, "503", id="down"),
        pytest.param(reply(), "no ECB", id="empty"),
        pytest.param(reply(b"<html>Sign in to the network</html>"), "no ECB", id="a portal"),
        pytest.param(reply(XML.replace(b"USD", b"CAD")), "no ECB", id="no dollar"),
        pytest.param(reply(XML.replace(b"1.2500", b"0")), "no ECB", id="zero"),
        pytest.param(reply(XML.replace(b"1.2500", b"NaN")), "no ECB", id="not a number"),
        pytest.param(reply(XML.replace(b"12-31", b"12-32")), "no ECB", id="no such date"),
        pytest.param(reply(XML.replace(b"UTF-8", b"UTF-9")), "no ECB", id="no such encoding"),
        pytest.param(reply(XML + b" " * 300_000), "over 262,144 bytes", id="oversized"),
        pytest.param(dripping(GOOD, 100), "no whole reply", id="slow"),
    ],
)
def test_a_bad_reply_gives_no_rate_and_is_not_asked_for_again(answer, cause, monkeypatch):
    monkeypatch.setattr(exchange, "SECONDS", 5 if isinstance(answer, bytes) else 0.5)
    with serving(answer, GOOD) as (url, asked):
        for _ in range(2):
            found, (warning,) = rate(url)
            assert found == ExchangeRate("EUR", None)
            assert cause in warning
        assert len(asked) == 1
        assert rate(url + "mirror") == (EURO, [])


@pytest.mark.parametrize(
    ("money", "expected"),
    [
        ({"currency": "USD", "per_usd": 3.0}, ExchangeRate("USD", 1)),
        ({"per_usd": 0.9}, ExchangeRate("EUR", 0.9, None, "pinned")),
        ({"fetch_rate": False}, ExchangeRate("EUR", None)),
    ],
    ids=["dollars", "pinned", "switched off"],
)
def test_nothing_is_fetched_or_written_unless_needed(money, expected, home):
    with serving(GOOD) as (url, asked):
        assert rate(url, **money)[0] == expected
    assert (asked, list(home.iterdir())) == ([], [])


def test_a_stored_rate_is_still_used_once_fetching_is_off(monkeypatch):
    with serving(GOOD) as (url, asked):
        rate(url)
        monkeypatch.setenv("TOKENOPS_NOW", (NOW + 9 * DAY).isoformat())
        assert (rate(url, fetch_rate=False), len(asked)) == ((EURO, []), 1)


@pytest.mark.parametrize("stored", ["", "[1", '{"rates": {"date": "2027-01-01", "per_eur": {}}}'])
def test_a_damaged_cache_is_replaced(stored, home):
    (home / ".tokenops").mkdir()
    (cache := home / ".tokenops/fx-ecb.json").write_text(stored)
    with serving(GOOD) as (url, _):
        assert rate(url) == (EURO, [])
    assert json.loads(cache.read_text())["rates"]["per_eur"]["USD"] == 1.25


def test_no_try_is_made_when_it_could_not_be_remembered(home):
    (home / ".tokenops").touch()
    with serving(GOOD) as (url, asked):
        assert "Could not write ~" in rate(url)[1][0]
    assert asked == []


def test_the_view_converts_and_the_figures_stay_in_dollars():
    with serving(GOOD) as (url, _):
        configure(f"money: {{currency: eur, rate_url: '{url}'}}")
        result = spend([worth(2000)])
    assert (result.total.api_equivalent_usd, result.currency) == (2000, EURO)
    text = shown(result)
    assert re.search(r"opus.* 1,600\.00 EUR\n", text)
    assert "1,600.00 EUR ($2,000.00)" in text
    assert "1 USD = 0.8 EUR (ECB reference rate of 2026-12-31)." in text


def test_with_no_rate_the_view_shows_dollars_and_says_why():
    configure("money: {currency: EUR, fetch_rate: false}")
    text = shown(spend([worth(2)]))
    assert re.search(r"opus.* \$2\.00\n", text)
    assert "in US dollars, as there is no rate for EUR" in text
    assert "money.fetch_rate is off" in text


def test_the_demo_fetches_nothing():
    with serving(GOOD) as (url, asked):
        configure(f"money: {{currency: EUR, rate_url: '{url}'}}")
        assert "EUR" not in tokenops("spend", "--demo").stdout
    assert asked == []


@pytest.mark.parametrize(
    ("usd", "per_usd", "left_out", "text"),
    [
        (10, 0.8, 2, "8.00+ XTS"),
        (0, 0.8, 0, "0.00 XTS"),
        (0.001, 0.8, 0, "<0.01 XTS"),
        (10.01, 150, 0, "1,502 XTS"),
        (0.001, 150, 0, "<1 XTS"),
        (None, 0.8, 2, "unpriced"),
    ],
)
def test_amounts_in_another_currency(usd, per_usd, left_out, text):
    assert amount(usd, ExchangeRate("XTS", per_usd, None, "pinned"), left_out) == text


def test_a_finding_is_in_your_currency_and_its_figures_stay_in_dollars():
    figures = {"usd": 0.8, "tokens": 9, "unpriced_turns": 0, "window": None, "realized_usd": 3}
    row = "id", "waste", "info", json.dumps(figures | {"realized_unpriced": 0})
    [found] = worded(pl.LazyFrame([row], orient="row"), ExchangeRate("EUR", 0.5, source="pinned"))
    assert found.title == "Last 7 days: ~0.40 EUR avoidable, 1.50 EUR realized"
    assert found.figures["usd"] == 0.8


def test_a_story_is_in_your_currency(home):
    write_home(home, days=3, agents=["claude-code"])
    configure("money: {currency: EUR, per_usd: 0.5}")
    newest = tokenops_json("story")["tasks"][0]["api_equivalent_usd"]
    assert f"API value {newest / 2:.2f} EUR" in tokenops("story").stdout
