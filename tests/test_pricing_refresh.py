"""Refreshing from a local server that speaks the public lists' formats, and what is stored."""

import hashlib
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import DAY, NOW, ROOT, tokenops, tokenops_json
from tokenops.pipelines.prices.lint import anomalies
from tokenops.pipelines.prices.refresh import MOST_BYTES, SOURCES, refresh_rates
from tokenops.reports.options import NoOptions
from tokenops.reports.pricing import diff, lint
from tokenops.reports.pricing import show as pricing_show
from tokenops.reports.pricing.options import PricingDiffOptions, PricingShowOptions
from tokenops.settings.config import load_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.rate_snapshots import snapshots_folder
from tokenops.settings.rates import Rate, price, rate_card, shipped_card

LITELLM = (ROOT / "fixtures/prices/litellm.json").read_bytes()
MODELS_DEV = (ROOT / "fixtures/prices/models_dev.json").read_bytes()


@pytest.fixture
def served(monkeypatch):
    """What each source answers: a body, data to send as JSON, or a status."""
    replies = {"litellm": LITELLM, "models_dev": MODELS_DEV}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = replies[self.path[1:].partition("?")[0]]
            body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # the client hangs up on an oversized reply
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for name in replies:
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setenv(f"TOKENOPS_PRICING_SOURCES_{name.upper()}", url)
        yield replies
        server.shutdown()


def refresh(*sources):
    return refresh_rates(sources or list(SOURCES), dry_run=False, actor="test")


@pytest.fixture
def quote(served, monkeypatch):
    """Refresh from a models.dev that lists one model."""

    def refresh_with(name, uncached, output, on=NOW, **more):
        provider, model = name.split("/")
        cost = {"input": uncached, "output": output} | more
        served["models_dev"] = {provider: {"models": {model: {"cost": cost}}}}
        monkeypatch.setenv("TOKENOPS_NOW", on.isoformat())
        return refresh("models.dev")

    return refresh_with


def listed(provider, uncached, output, **more):
    prices = {"input_cost_per_token": uncached / 1e6, "output_cost_per_token": output / 1e6}
    return {"litellm_provider": provider, "mode": "chat"} | prices | more


def rates(model, tier="standard", size=0, at=NOW):
    """Input, output, cache read, cache write and 1-hour cache write."""
    rate = rate_card().rate(model, at, tier, size)
    return rate and rate[6:11]


def reasons(outcome):
    return {(each.model, each.tier): each.reason for each in outcome.refused}


def test_both_formats_are_read(served):
    refresh()
    expected = {
        ("claude-opus-9", "standard", 0): (3, 15, 0.15, 3.75, 6),
        ("claude-opus-9-20270101", "fast", 0): (6, 30, 0.3, 7.5, 12),
        ("claude-opus-9", "batch", 0): (1.5, 7.5, 0.075, 1.875, 3),
        ("gpt-9", "standard", 272_000): (2, 8, 0.1, 2.5, 5),
        ("gpt-9", "standard", 272_001): (4, 12, 0.2, 5, 10),
        ("gpt-9", "fast", 0): (5, 20, 0.25, 6.25, 12.5),
        ("gpt-9", "fast", 272_001): (9, 28, 0.45, 11.25, 22.5),
        ("qwen9-coder", "standard", 32_000): (1, 5, None, 1, 1),
        ("qwen9-coder", "standard", 32_001): (2, 9, None, 2, 2),
        ("muse-9", "standard", 0): (0.5, 2, None, 0.5, 0.5),
        ("claude-haiku-9", "standard", 0): (1, 5, 0.1, 1.25, 2),
        ("gpt-9-mini", "standard", 250_000): (0.5, 2, 0.05, 0.5, 0.5),
        ("gpt-9-mini", "standard", 272_001): (1, 3, 0.1, 1, 1),
        ("gpt-9-mini", "fast", 272_001): (2, 6, 0.2, 2, 2),
    }
    assert {key: rates(*key) for key in expected} == expected
    assert rate_card().rate("claude-opus-9", NOW, "fast")[-2:] == (10, 1.1)
    assert rate_card().rate("gpt-9", NOW)[-2:] == (None, 1.1)


def test_only_a_makers_own_paid_text_models_are_added(served):
    refresh()
    added = rate_card().models().keys() - shipped_card().models().keys()
    assert added == {
        "claude-opus-9",
        "claude-haiku-9",
        "gpt-9",
        "gpt-9-mini",
        "qwen9-coder",
        "muse-9",
    }
    for model in shipped_card().models():
        assert rate_card().history(model) == shipped_card().history(model)


def test_one_source_can_be_chosen(served):
    served["litellm"] = 500
    refresh("models.dev")
    assert (rates("gpt-9")[:2], rates("claude-opus-9")) == ((2.2, 8.8), None)


def test_a_snapshot_records_where_it_came_from_and_only_what_changed(served, monkeypatch, home):
    url = load_config().pricing.sources.litellm
    monkeypatch.setenv("TOKENOPS_PRICING_SOURCES_LITELLM", f"{url}?token=hunter2hunter2")
    stored = json.loads(refresh().path.read_text())
    assert stored["fetched_at"] == "2027-01-03T12:00:00Z"
    assert [(each["source"], each["sha256"]) for each in stored["fetches"]] == [
        ("litellm", hashlib.sha256(LITELLM).hexdigest()),
        ("models.dev", hashlib.sha256(MODELS_DEV).hexdigest()),
    ]
    assert stored["fetches"][0]["url"] == f"{url}?token=[redacted]"
    assert "claude-opus-4-8" not in {entry["model"] for entry in stored["entries"]}
    assert '"pricing_refresh"' in (home / ".tokenops/spool/2027-01-03.jsonl").read_text()


def test_the_same_prices_give_one_snapshot_even_when_fetched_at_once(served):
    with ThreadPoolExecutor() as pool:
        written = [outcome.path for outcome in pool.map(lambda _: refresh(), range(4))]
    assert [path for path in written if path] == list(snapshots_folder().iterdir())
    assert written.count(None) == 3


def test_a_dry_run_writes_nothing(served, home):
    result = tokenops_json("pricing", "refresh", "--dry-run", "--source", "LiteLLM")
    assert {"gpt-9", "muse-9"} < {each["model"] for each in result["added"]}
    assert (result["path"], list(home.iterdir())) == (None, [])


@pytest.mark.parametrize("source", ["litellm", "models_dev"])
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        pytest.param(503, "answered 503", id="an error"),
        pytest.param(b"", "is empty", id="no body"),
        pytest.param(b"{}", "has no rates", id="no models"),
        pytest.param(b"[1]", "has no rates", id="another shape"),
        pytest.param(b"<html>Sign in</html>", "is not JSON", id="a portal's page"),
        pytest.param(LITELLM[:900], "cut short", id="half a reply"),
        pytest.param(b'{"\xff": 1}', "is not JSON", id="not UTF-8"),
        pytest.param(b"[" * 100_000, "is not JSON", id="endless nesting"),
        pytest.param(None, "is over 33,554,432 bytes", id="oversized"),
    ],
)
def test_a_bad_reply_from_either_source_writes_nothing(served, home, source, reply, cause):
    served[source] = b" " * MOST_BYTES + served[source] if reply is None else reply
    with pytest.raises(TokenOpsError, match=f"{cause}.*pricing.sources.{source}"):
        refresh()
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    "odd",
    [
        {"input_cost_per_token": "5e-6"},
        {"input_cost_per_token": 10**400},
        {"input_cost_per_token": 1e305},
        {"input_cost_per_token": 5e-324},
        {"input_cost_per_token": -5e-6},
        {"input_cost_per_token": 0},
        {"output_cost_per_token": None},
        {"tiered_pricing": [{"range": "all"}]},
        {"scheduled_pricing": [{"effective_at": "soon"}]},
    ],
    ids=lambda odd: str(odd)[:40],
)
def test_an_odd_row_is_named_and_spoils_no_other(served, odd):
    served["litellm"] = {"gpt-5.5": listed("openai", 4, 24) | odd, "gpt-9": listed("openai", 1, 2)}
    assert list(reasons(refresh("litellm"))) == [("gpt-5.5", "standard")]
    assert (rates("gpt-5.5")[:2], rates("gpt-9")[:2]) == ((5, 30), (1, 2))


def test_what_a_source_leaves_out_keeps_its_ratio(quote):
    quote("anthropic/claude-opus-5-5", 2, 10)
    quote("openai/gpt-5.5", 4, 20, cache_read=0.2)
    assert rates("claude-opus-5-5") == (2, 10, 0.1, 2.5, 4)
    assert rates("claude-opus-5-5", "fast") == (4, 20, 0.2, 5, 8)
    assert rate_card().rate("claude-opus-5-5", NOW, "batch")[-2:] == (10, 1.1)
    assert rates("gpt-5.5", size=272_001) == (8, 30, 0.4, 8, 8)
    assert rates("gpt-5.5", "fast") == (10, 50, 0.5, 10, 10)


def test_peak_hours_survive_a_new_price(quote):
    assert "off-peak" in reasons(quote("deepseek/deepseek-v4-pro", 0.66, 1.98)).popitem()[1]
    quote("deepseek/deepseek-v4-pro", 1, 3)
    assert rates("deepseek-v4-pro", at=NOW.replace(hour=2))[:2] == (1, 3)
    assert rates("deepseek-v4-pro", at=NOW.replace(hour=12))[:2] == (0.5, 1.5)


def test_a_threshold_can_move(quote):
    quote("openai/gpt-5.5", 5, 30, tiers=[{"tier": {"size": 400_000}, "input": 10, "output": 45}])
    assert [rates("gpt-5.5", size=size)[0] for size in (400_000, 400_001)] == [5, 10]
    assert [rates("gpt-5.5", "batch", size)[0] for size in (400_000, 400_001)] == [2.5, 5]


def test_a_threshold_that_is_one_token_off_is_the_same_threshold(quote):
    long = [{"tier": {"size": 200_000}, "input": 4, "output": 12}]
    assert quote("xai/grok-4.6", 2, 6, tiers=long).path is None


def test_a_source_that_missed_a_dated_change_does_not_undo_it(served, quote):
    assert reasons(refresh()) == {
        ("gemini-3.8-flash", "standard"): "it gives the rate from before 2027-01-01"
    }
    assert rates("gemini-3.8-flash")[:2] == (1.5, 7.5)
    ended = [{"tier": {"size": 200_000}, "input": 6, "output": 22.5}]
    assert (
        "before 2026-03-13"
        in quote("anthropic/claude-sonnet-4-6", 3, 15, tiers=ended).refused[0].reason
    )
    assert rates("claude-sonnet-4-6", size=300_000)[:2] == (3, 15)


def test_a_rise_that_is_still_to_come_survives_a_refresh(quote):
    december = NOW - 20 * DAY
    assert (
        "starts on 2027-01-01"
        in quote("google/gemini-3.8-flash", 1.5, 7.5, december).refused[0].reason
    )
    quote("google/gemini-3.8-flash", 0.7, 3.5, december)
    assert [rates("gemini-3.8-flash", at=at)[0] for at in (december, NOW)] == [0.7, 1.5]


def test_one_stale_tier_does_not_hold_back_the_others(served, monkeypatch):
    march = datetime(2027, 3, 2, tzinfo=UTC)
    monkeypatch.setenv("TOKENOPS_NOW", march.isoformat())
    old = {"input_cost_per_token_ultrafast": 6e-6, "output_cost_per_token_ultrafast": 3e-5}
    served["litellm"] = {"gpt-6.2-sol": listed("openai", 1, 5, **old)}
    assert list(reasons(refresh("litellm"))) == [("gpt-6.2-sol", "ultrafast")]
    assert [rates("gpt-6.2-sol", tier, at=march)[1] for tier in ("standard", "ultrafast")] == [
        5,
        30,
    ]


def test_only_the_source_that_moved_a_price_can_move_it_back(served, quote):
    quote("openai/gpt-5.5", 4, 24)
    served["litellm"] = {"gpt-5.5": listed("openai", 5, 30)}
    assert refresh().path is None
    quote("openai/gpt-5.5", 5, 30, NOW + DAY)
    assert [rates("gpt-5.5", at=NOW + days * DAY)[0] for days in (-1, 0, 1)] == [5, 4, 5]


def test_an_alias_or_a_dated_id_does_not_reprice_its_model(served):
    names = ("gpt-5-codex", "gpt-5.5-2026-04-23", "gpt-5.5-fast")
    served["litellm"] = {name: listed("openai", 7, 70) for name in (*names, "gpt-9")}
    assert [entry.model for entry in refresh("litellm").snapshot.entries] == ["gpt-9"]


def test_a_row_that_fails_lint_is_left_to_the_next_source(served):
    wrong = listed("anthropic", 5, 25, cache_read_input_token_cost=1.5e-6)
    served["litellm"] = {"claude-opus-4-8": wrong, "claude-haiku-9": wrong}
    assert "cache_read 1.5 is 0.3× input" in reasons(refresh())["claude-opus-4-8", "standard"]
    assert (rates("claude-opus-4-8")[2], rates("claude-haiku-9")[2]) == (0.5, 0.1)


def test_first_rates_reach_back_and_later_ones_do_not(quote):
    quote("openai/gpt-9", 2, 8)
    quote("openai/gpt-9", 1, 4, NOW + 5 * DAY)
    assert [rates("gpt-9", at=NOW + days * DAY)[0] for days in (-400, 4, 5)] == [2, 2, 1]


def test_a_new_tier_reaches_back_as_far_as_the_standard_rates(served):
    tier = {"input_cost_per_token_ultrafast": 3e-5, "output_cost_per_token_ultrafast": 1.8e-4}
    served["litellm"] = {"gpt-5.6-sol": listed("openai", 5, 30, **tier)}
    refresh("litellm")
    first = datetime(2026, 12, 1, tzinfo=UTC)
    assert rates("gpt-5.6-sol", "ultrafast", at=first)[:2] == (30, 180)
    assert rates("gpt-5.6-sol", "ultrafast", at=first - DAY) is None


@pytest.mark.parametrize("seed", range(3))
def test_no_refresh_changes_an_earlier_day_or_loses_a_rate(served, monkeypatch, seed):
    rng, today = random.Random(seed), NOW
    makers = {m: maker for m, maker in shipped_card().models().items() if maker != "cursor"}
    for _ in range(4):
        before, today = rate_card(), today + rng.randint(1, 40) * DAY
        factors = {model: rng.choice([0.55, 1, 1.3]) for model in rng.sample(sorted(makers), 60)}
        served["litellm"] = {
            model: listed(makers[model], base.input * factor, base.output * factor)
            for model, factor in factors.items()
            for base in [max(before.in_force(model, today.date())["standard"], key=peak)]
        }
        monkeypatch.setenv("TOKENOPS_NOW", today.isoformat())
        refused = {each.model for each in refresh("litellm").refused}
        assert len(refused) < 5
        after = rate_card()
        for row in before.rates:
            hour = today.replace(hour=row.from_minute // 60, minute=row.from_minute % 60)
            for at, factor in ((hour - DAY, 1), (hour, factors.get(row.model, 1))):
                turn = {"cache_read_tokens": row.from_tokens + 1, "output_tokens": 900}
                turn |= {"tier": row.tier, "region": "us"}
                expected = price(before, row.model, at, **turn)
                expected *= 1 if row.model in refused else factor
                assert price(after, row.model, at, **turn) == pytest.approx(expected)
    assert lint.build(NoOptions()).anomalies == []


def peak(rate):
    return -rate.from_tokens, rate.input


def test_a_fall_on_the_21st_leaves_the_20th_alone_online_and_offline(served, home):
    folder = home / ".claude/projects/-work-shop"
    folder.mkdir(parents=True)
    usage = {"input_tokens": 0, "output_tokens": 1_000_000}
    lines = [
        {"type": "assistant", "timestamp": at, "sessionId": "s", "uuid": at, "cwd": "/work/shop"}
        | {"message": {"id": f"msg_{at}", "model": "claude-opus-4-8", "usage": usage}}
        for at in ("2027-01-20T23:59:59.000Z", "2027-01-21T00:00:00.000Z")
    ]
    (folder / "s.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    on_21st = {"TOKENOPS_NOW": "2027-01-21T09:00:00Z"}

    def value(now):
        return tokenops_json("checkup", TOKENOPS_NOW=now)["total"]["api_equivalent_usd"]

    assert value("2027-01-22T00:00:00Z") == 25 + 25
    served["litellm"] = {"claude-opus-4-8": listed("anthropic", 4, 20)}
    shown = tokenops("pricing", "refresh", **on_21st).stdout
    assert "output 25 → 20 -20%" in " ".join(shown.split())
    assert max(map(len, shown.splitlines())) <= 80
    assert value("2027-01-22T00:00:00Z") == 25 + 20
    served["litellm"] = 502
    failed = tokenops("pricing", "refresh", check=False, **on_21st)
    assert (failed.returncode, failed.stdout, len(list(snapshots_folder().iterdir()))) == (1, "", 1)
    assert value("2027-01-20T23:59:59.500Z") == 25


def test_a_clock_that_went_back_cannot_rewrite_the_past(quote):
    quote("openai/gpt-5.5", 4, 24)
    with pytest.raises(TokenOpsError, match="before the snapshot"):
        quote("openai/gpt-5.5", 3, 18, NOW - DAY)


def test_the_card_is_kept_until_a_snapshot_comes_or_goes(quote):
    assert rate_card() is rate_card()
    quote("openai/gpt-5.5", 4, 24)
    path = quote("openai/gpt-5.5", 3, 18).path
    assert (rates("gpt-5.5")[0], rate_card() is rate_card()) == (3, True)
    path.unlink()
    assert rates("gpt-5.5")[0] == 4


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda text: text[:50], id="cut short"),
        pytest.param(lambda text: "", id="emptied"),
        pytest.param(lambda text: text.replace("24.0", "240.0"), id="a changed figure"),
    ],
)
def test_a_damaged_snapshot_is_named(quote, damage):
    path = quote("openai/gpt-5.5", 4, 24).path
    assert rates("gpt-5.5")[0] == 4
    path.write_text(damage(path.read_text()))
    for attempt in (rate_card, refresh):
        with pytest.raises(TokenOpsError, match=f"{path.name} is damaged"):
            attempt()
    assert show(model="gpt-5.5", snapshot="baseline").rates[0].input == 5


def show(**options):
    return pricing_show.build(PricingShowOptions(**options))


def test_show_says_where_each_rate_came_from(quote):
    quote("anthropic/claude-opus-4-8", 4, 20)
    rows = show(model="us.anthropic.Claude-Opus-4.8").rates
    assert [(row.tier, row.input, row.source, row.fetched_at) for row in rows] == [
        ("standard", 4, "models.dev", NOW),
        ("batch", 2, "scaled", NOW),
        ("fast", 8, "scaled", NOW),
    ]
    earlier = show(model="claude-opus-4-8", snapshot="2027-01-03T12:59:59+01:00").rates[0]
    assert (earlier.input, earlier.source, earlier.since) == (5, "shipped", None)


def test_show_filters_by_maker_and_pattern():
    rows = show(provider="Google", model="*3.8*").rates
    assert {(row.model, row.since) for row in rows} == {("gemini-3.8-flash", date(2027, 1, 1))}
    for wrong in ({"model": "gpt-9"}, {"provider": "acme"}, {"snapshot": "2027-01-03T12:00"}):
        with pytest.raises(UsageError, match=next(iter(wrong.values()))):
            show(**wrong)
    lines = tokenops("pricing", "show").stdout.splitlines()
    assert "claude-opus-5-5 4 20 0.2 5 8 shipped" in [" ".join(line.split()) for line in lines]
    assert max(map(len, lines)) <= 80


def test_diff_gives_percentages_and_new_models(quote):
    quote("openai/gpt-5.5", 5, 30, cache_read=1.5)
    quote("openai/gpt-9", 1, 2, NOW + DAY)
    result = tokenops_json("pricing", "diff", "--from", "baseline", "--to", "latest")
    first = {key: result["changes"][0][key] for key in ("tier", "price", "before", "after")}
    assert first == {"tier": "standard", "price": "cache_read", "before": 0.5, "after": 1.5}
    assert {each["percent"] for each in result["changes"]} == {200}
    assert [each["model"] for each in result["added"]] == ["gpt-9"]
    back = diff.build(PricingDiffOptions("latest", "2027-01-03T12:00:00z"))
    assert (back.changes, [each.model for each in back.removed]) == ([], ["gpt-9"])


def test_diff_between_times_includes_the_shipped_dated_changes():
    found = diff.build(PricingDiffOptions("2026-12-31T00:00:00Z", "2027-01-01T00:00:00Z"))
    assert {each.percent for each in found.changes if each.model == "gemini-3.8-flash"} == {100}


def row(tier="standard", size=0, maker="acme", **prices):
    base = Rate(maker, "m", tier, date.min, 0, size, 4, 20, 0.2, 5, 8, 10, 1.1)
    return base._replace(**prices)


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([row(cache_read=5)], "cache_read 5 is above input 4"),
        ([row(cache_write_1h=4.5)], "cache_write 5 is above cache_write_1h 4.5"),
        ([row(output=2e-5)], "output 2e-05 is outside 0.005 to 2000"),
        ([row(output=float("nan"))], "output nan is outside 0.005 to 2000"),
        ([row(maker="anthropic", output=40)], "output 40 is 10× input, not 3.5 to 6×"),
        ([row(), row(size=9, input=3)], "input 3 is below a shorter prompt's 4"),
        ([row(), row("fast", input=3)], "input 3 is below the standard 4"),
        ([row(), row("batch", input=5)], "input 5 is above the standard 4"),
    ],
)
def test_each_anomaly_is_found(rows, problem):
    tiers = {tier: [r for r in rows if r.tier == tier] for tier in {r.tier for r in rows}}
    assert [text for _, text in anomalies(tiers, private=False)] == [problem]


def test_lint_passes_the_shipped_card_and_exits_1_on_an_anomaly():
    assert "No anomalies" in tokenops("pricing", "lint").stdout
    warned = tokenops("pricing", "set", "claude-opus-5-5", "--cache-read", "5").stderr
    assert "cache_read 5 is above input 4" in warned
    done = tokenops("pricing", "lint", "--json", check=False)
    assert done.returncode == 1
    assert {each["model"] for each in json.loads(done.stdout)["anomalies"]} == {"claude-opus-5-5"}
