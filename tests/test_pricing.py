"""Prices worked out by hand, checked against both the look-up and the stage."""

import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl
import pytest

from support import CAPTURES, DAY, NOW, frame, install, read_home, run_of
from tokenops.settings.rates import Rate, RateCard, price, rate_card
from tokenops.transforms.contracts.base import contract_of
from tokenops.transforms.money.pricing import priced_turns

MILLION = 1_000_000


def turn(model, at="2026-12-15", uncached=0, write=0, long=0, read=0, output=0, **more):
    return {
        "model": model,
        "time": datetime.fromisoformat(at).replace(tzinfo=UTC),
        "input_tokens": uncached,
        "output_tokens": output,
        "cache_read_tokens": read,
        "cache_write_tokens": write + long,
        "cache_write_1h_tokens": long,
    } | more


def priced(*turns, card=None):
    return priced_turns(frame("turns", *turns), card or rate_card()).collect()


def close_to(values):
    return [None if value is None else pytest.approx(value, rel=1e-12) for value in values]


def assert_costs(cases, card=None):
    """Both ways of pricing give each turn its value. None is unpriced."""
    turns, values = zip(*cases, strict=True)
    expected = close_to(values)
    assert [price(card or rate_card(), **each) for each in turns] == expected
    assert priced(*turns, card=card)["api_equivalent_usd"].to_list() == expected


OPUS = {"uncached": 1000, "write": 10_000, "long": 20_000, "read": 100_000, "output": 2000}
EDGE = {"write": 10_000, "read": 250_000, "output": 1000}
SOL = {"uncached": 20_000, "read": 80_000, "output": 5000}
SONNET = {"uncached": 10_000, "read": 240_000, "output": 1000}
OUT = {"output": MILLION}
RULES = {
    "cache writes cost by lifetime": [
        (turn("claude-opus-5-5[1m]", **OPUS), 0.274),
        (turn("claude-opus-5", long=MILLION), 10),
        (turn("claude-opus-5", write=MILLION), 6.25),
        (turn("gpt-6.1-sol", long=100_000), 0.4),
    ],
    "cache with no rate of its own is plain input": [
        (turn("gpt-5.5", write=100_000), 0.5),
        (turn("gpt-5.5", long=100_000), 0.5),
        (turn("gpt-5-pro", read=100_000), 1.5),
    ],
    "one region adds a tenth to tokens, once": [
        (turn("claude-opus-5-5[1m]", **OPUS, region="us"), 0.3014),
        (turn("us.anthropic.claude-opus-5-5", **OPUS, region="us"), 0.3014),
        (turn("claude-opus-5-5", **OPUS, region="us", web_searches=3), 0.3314),
        (turn("gpt-5.5", **SOL, region="us"), 0.319),
        (turn("us.anthropic.claude-opus-4-1-20250805-v1:0", **OUT), 75),
    ],
    "a tier scales the cache but not searches": [
        (turn("claude-opus-5-5", **OPUS, tier="fast", web_searches=3), 0.578),
        (turn("claude-opus-5-5", **OPUS, tier="batch", web_searches=3), 0.167),
        (turn("gemini-4-neon", tier="fast", web_searches=1000, **OUT), 27 + 14),
    ],
    "one token over the threshold makes the whole request dearer": [
        (turn("gpt-6.1-sol", uncached=12_000, **EDGE), 0.084),
        (turn("gpt-6.1-sol", uncached=12_001, **EDGE), 0.163004),
        (turn("gpt-6.1-sol", uncached=270_000, read=8000, output=1000), 1.08 + 0.0016 + 0.015),
        (turn("claude-sonnet-4-5", uncached=200_001, output=1000), 1.200006 + 0.0225),
        (turn("qwen3-coder-plus", uncached=32_000), 0.032),
        (turn("qwen3-coder-plus", uncached=200_000), 0.6),
    ],
    "a rate holds from midnight UTC": [
        (turn("gpt-5.6-sol", "2026-08-20T23:59:59.999", **SOL), 0.29),
        (turn("gpt-5.6-sol", "2026-08-21T00:00:00", **SOL), 0.212),
        (turn("gpt-5.6-sol", "2026-12-01", **SOL), 0.29),
        (turn("gpt-5.6-luna", "2026-07-29", **OUT), 6),
        (turn("gpt-5.6-luna", "2026-07-30", **OUT), 1.2),
        (turn("gemini-3.8-flash", "2026-12-31", **OUT), 3.75),
        (turn("gemini-3.8-flash", "2027-01-01", **OUT), 7.5),
    ],
    "a threshold can end": [
        (turn("claude-sonnet-4-6", "2026-03-12", **SONNET), 0.2265),
        (turn("claude-sonnet-4-6", "2026-03-13", **SONNET), 0.117),
    ],
    "a tier is priced before the day its source checked it": [
        (turn("gpt-5.5", "2026-10-12", **SOL, tier="fast"), 0.725),
        (turn("gpt-5.5", "2026-09-01", **SOL, tier="fast"), 0.725),
        (turn("gpt-5.6-sol", "2026-08-20", **SOL, tier="fast"), 0.58),
        (turn("gpt-5.6-sol", "2026-08-21", **SOL, tier="fast"), 0.424),
        (turn("gpt-5.6-sol", "2026-08-20", **SOL, tier="flex"), 0.145),
        (turn("claude-sonnet-4-6", "2026-03-12", **SONNET, tier="batch"), 0.11325),
    ],
    "each model has its own factor for a tier": [
        (turn("claude-opus-4-6", tier="fast", **OUT), 150),
        (turn("claude-opus-4-7", tier="fast", **OUT), 150),
        (turn("claude-opus-4-8", tier="fast", **OUT), 50),
        (turn("gemini-3.1-pro-preview", tier="fast", **OUT), 21.6),
        (turn("gpt-6.1-sol", tier="ultrafast", **OUT), 60),
        (turn("gpt-6.2-sol", "2027-02-28", tier="ultrafast", **OUT), 30),
        (turn("gpt-6.2-sol", "2027-03-01", tier="ultrafast", **OUT), 60),
    ],
    "an id can name the tier": [
        (turn("claude-opus-4-6-fast", **OUT), 150),
        (turn("anthropic/claude-opus-4.6-fast", tier="fast", **OUT), 150),
        (turn("gpt-5.5-fast", **SOL), 0.725),
        (turn("grok-4-fast", **OUT), 0.5),
    ],
    "peak hours cost more from the day they began": [
        (turn("deepseek-v4-pro", "2026-08-14T02:00", **OUT), 0.87),
        (turn("deepseek-v4-pro", "2026-08-17T00:59:59", **OUT), 1.98),
        (turn("deepseek-v4-pro", "2026-08-17T01:00", **OUT), 3.96),
        (turn("deepseek-v4-pro", "2026-08-17T04:00", **OUT), 1.98),
        (turn("deepseek-v4-pro", "2026-08-17T09:59", **OUT), 3.96),
    ],
    "a snapshot with its own price keeps it": [
        (turn("gpt-4o-2024-05-13", **OUT), 15),
        (turn("gpt-4o-2024-08-06", **OUT), 10),
    ],
    "models that the source lacks": [
        (turn("gpt-5.3-codex-spark", uncached=MILLION, read=MILLION, **OUT), 1.75 + 0.175 + 14),
        (turn("claude-mythos-5-1", uncached=MILLION, read=MILLION, **OUT), 10 + 0.25 + 50),
    ],
    "what has no rate has no price": [
        (turn("claude-sonnet-5-6", tier="fast", **OUT), None),
        (turn("claude-sonnet-5-6-fast", **OUT), None),
        (turn("gpt-6.2-sol", tier="flex", **OUT), None),
        (turn("gpt-5.5", tier="scale", **OUT), None),
        (turn("gpt-5.5", tier="", **OUT), None),
        (turn("glm-4.6", web_searches=1, **OUT), None),
        (turn(None, **OUT), None),
    ],
}


@pytest.mark.parametrize("rule", RULES)
def test_worked_prices(rule):
    assert_costs(RULES[rule])


# input, 5-minute write, 1-hour write, read, output, and the prompt size over which it is dearer
LIST_PRICES = {
    "claude-fable-5-2": (8, 10, 16, 0.2, 40, None),
    "claude-fable-5-1": (10, 12.5, 20, 0.25, 50, None),
    "claude-opus-5-5 claude-opus-5-6": (4, 5, 8, 0.2, 20, None),
    "claude-opus-5 claude-opus-4-6 claude-opus-4-7 claude-opus-4-8": (5, 6.25, 10, 0.5, 25, None),
    "claude-sonnet-5-5 claude-sonnet-5-6": (2, 2.5, 4, 0.1, 10, None),
    "claude-sonnet-5": (2, 2.5, 4, 0.2, 10, None),
    "claude-sonnet-4-6": (3, 3.75, 6, 0.3, 15, None),
    "claude-haiku-5-5": (0.1, 0.125, 0.2, 0.01, 0.5, 100_000),
    "claude-haiku-4-5": (1, 1.25, 2, 0.1, 5, None),
    "gpt-6.2-astra gpt-6.3-astra": (8, 10, 16, 0.4, 40, 272_000),
    "gpt-6.1-sol gpt-6.2-sol": (2, 2.5, 4, 0.1, 10, 272_000),
    "gpt-5.6-sol": (5, 6.25, 10, 0.5, 30, 272_000),
    "gpt-5.6-luna": (0.2, 0.25, 0.4, 0.02, 1.2, 272_000),
    "gpt-5.5": (5, 5, 5, 0.5, 30, 272_000),
    "gemini-3.1-pro-preview": (2, 2, 2, 0.2, 12, 200_000),
    "gemini-3.8-flash": (1.5, 1.5, 1.5, 0.15, 7.5, None),
}


@pytest.mark.parametrize(
    ("model", "listed"), [(m, row) for models, row in LIST_PRICES.items() for m in models.split()]
)
def test_list_prices_on_2_january_2027(model, listed):
    *rates, threshold = listed
    size = threshold or 900_000
    kinds = ("uncached", "write", "long", "read", "output")
    dearer = (1,) * 5 if not threshold else (5,) * 5 if "haiku" in model else (2, 2, 2, 2, 1.5)
    cases = []
    for kind, rate, factor in zip(kinds, rates, dearer, strict=True):
        cases.append((turn(model, "2027-01-02", **{kind: size}), size * rate / MILLION))
        over = {"read": size + 1} | {kind: size + 1}
        reads = rates[3] * dearer[3] if kind != "read" else 0
        cases.append(
            (turn(model, "2027-01-02", **over), (size + 1) * (rate * factor + reads) / 1e6)
        )
    assert_costs(cases)


@pytest.mark.parametrize(
    ("spelling", "model", "output_rate"),
    [
        ("claude-sonnet-4-5-20250929", "claude-sonnet-4-5", 15),
        ("Claude-Sonnet-4.5", "claude-sonnet-4-5", 15),
        ("claude-sonnet-4-5-20250929[1m]", "claude-sonnet-4-5", 15),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5", 15),
        ("vertex_ai/claude-sonnet-4-5@20250929", "claude-sonnet-4-5", 15),
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", 15),
        *(
            (f"{region}.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5", 16.5)
            for region in ("us", "eu", "au", "jp", "apac", "us-gov", "bedrock/us")
        ),
        ("us.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6", 27.5),
        ("claude-opus-4-6@default", "claude-opus-4-6", 25),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet", 15),
        ("claude-opus-4-20250514", "claude-opus-4-0", 75),
        ("openai/gpt-5.5-2026-04-23", "gpt-5.5", 30),
        ("gpt-5-codex", "gpt-5", 10),
        ("gpt-5.1-codex", "gpt-5.1", 10),
        ("gpt-5.1-codex-max", "gpt-5.1", 10),
        ("gpt-5.1-codex-mini", "gpt-5.1-codex-mini", 2),
        ("gpt-5.6", "gpt-5.6-sol", 30),
        ("z-ai/GLM-4.6", "glm-4.6", 2.2),
        ("models/gemini-3.1-pro-preview", "gemini-3.1-pro-preview", 12),
        *(
            (unknown, None, None)
            for unknown in (
                *("codex-auto-review", "gemini-3.8-flash-foo", "claude-opus-4-9", "claude-opus"),
                *("gpt-6.1-sol-mini", "gpt-6.1-sol-pro", "gpt-5.5-spark", "z-ai/glm-4.6:free"),
                *("gpt-6-1-sol", "acme/gpt-5.5", "my-gpt-5.5", "glm-4.6-fast", "openai/", ""),
            )
        ),
    ],
)
def test_a_spelling_finds_its_own_model_or_none(spelling, model, output_rate):
    assert_costs([(turn(spelling, **OUT), output_rate)])
    assert priced(turn(spelling, **OUT))["priced_as"].item() == model


def flat(model, per_million, since=date.min):
    return Rate("acme", model, "standard", since, 0, 0, *[per_million] * 5, None, 1)


def test_a_new_model_takes_no_rate_from_its_neighbour():
    card = RateCard((flat("gpt-9", 7),), {})
    assert_costs([(turn("gpt-9", **OUT), 7), (turn("gpt-9-mini", **OUT), None)], card)


def test_a_cache_rate_is_needed_only_by_a_turn_that_uses_it():
    unknown = ("cache_read", "cache_write", "cache_write_1h")
    card = RateCard(tuple(flat(name, 2)._replace(**{name: None}) for name in unknown), {})
    cases = [
        (turn(model, **OUT, **{kind: MILLION}), None if needed == model else 4)
        for model in unknown
        for kind, needed in zip(("uncached", "read", "write", "long"), ("", *unknown), strict=True)
    ]
    assert_costs(cases, card)
    contract_of("priced_turns").validate(priced(*(each for each, _ in cases), card=card))


def test_an_empty_card_prices_nothing():
    assert_costs([(turn("gpt-5.5", **OUT), None)], RateCard((), {}))


def test_rows_added_to_the_card_leave_earlier_turns_as_they_were():
    day = date(2026, 12, 21)
    added = flat("gpt-5.5", 9, day), flat("gpt-5.5", 1, day), flat("gpt-9", 7, day)
    card = RateCard((*rate_card().rates, *added), {**rate_card().aliases, "acme/best": "gpt-9"})
    cases = [
        (turn("gpt-5.5", "2026-12-20", **OUT), 30),
        (turn("gpt-5.5", "2026-12-21", **OUT), 1),
        (turn("gpt-5.5", "2026-12-21", uncached=MILLION), 1),
        (turn("gpt-9", "2026-12-20", **OUT), None),
        (turn("Acme/Best", "2026-12-21", **OUT), 7),
    ]
    assert_costs(cases, card)


def test_the_day_is_the_utc_day_in_any_zone():
    evening = datetime(2026, 8, 20, 17, tzinfo=timezone(timedelta(hours=-7)))
    assert price(rate_card(), "gpt-5.6-sol", evening, output_tokens=MILLION) == 20


def test_the_rates_applied_include_region_and_the_mix_of_lifetimes():
    rows = priced(turn("claude-opus-5-5", **OPUS, region="us"), turn("claude-opus-5-5", **OUT))
    regional, plain = rows.select(pl.col("^.*_rate$")).rows(named=True)
    listed = {"input_rate": 4, "output_rate": 20, "cache_read_rate": 0.2, "cache_write_rate": 5}
    assert plain == pytest.approx(listed)
    mixed = listed | {"cache_write_rate": (5 + 8 + 8) / 3}
    assert regional == pytest.approx({name: rate * 1.1 for name, rate in mixed.items()})


@pytest.mark.parametrize(
    ("model", "given", "provider", "maker", "usd"),
    [
        pytest.param("glm-4.6", {"provider": "zai-coding-plan"}, "zai-coding-plan", "zai", 2.2),
        pytest.param("glm-4.6", {"route": "gateway"}, "zai", "zai", 2.2),
        pytest.param("glm-4.6", {"tier": "fast"}, "zai", "zai", None),
        pytest.param("claude-opus-5", {"route": "bedrock"}, "anthropic", "anthropic", 25),
        pytest.param("gemini-3.1-pro-preview", {"provider": "google"}, "gemini", "gemini", 12),
        pytest.param("homemade", {"route": "ollama"}, "ollama", None, None),
        pytest.param(None, {}, "unknown", None, None),
    ],
)
def test_the_provider_is_who_bills_and_the_rate_is_the_makers(model, given, provider, maker, usd):
    row = priced(turn(model, **OUT, **given)).select("provider", "maker", "api_equivalent_usd")
    assert row.row(0) == (provider, maker, pytest.approx(usd))


def total(*turns):
    return run_of(days=30, turns=turns)["usage_total"].collect().row(0, named=True)


def test_turns_are_priced_and_then_added():
    half = turn("gpt-6.1-sol", uncached=150_000)
    assert total(half, half)["api_equivalent_usd"] == pytest.approx(0.6)


def test_only_the_turn_that_ran_fast_costs_more():
    turns = [turn("gpt-5.5", **SOL)] * 9 + [turn("gpt-5.5", **SOL, tier="fast")]
    assert total(*turns)["api_equivalent_usd"] == pytest.approx(9 * 0.29 + 0.725)


def test_the_tier_set_today_does_not_reprice_past_turns(home):
    truth = install(CAPTURES / "codex-0.63.0", home)["models"]["gpt-5.1-codex"]
    (home / ".codex/config.toml").write_text('service_tier = "fast"\n')
    turns = read_home(["turns"])[0]["turns"].lazy().filter(model="gpt-5.1-codex")
    rates = priced_turns(turns, rate_card()).collect()["output_rate"]
    assert rates.to_list() == [10] * truth["turns"]


def test_an_unpriced_turn_is_counted_and_marked():
    unknown = turn("codex-auto-review", output=5)
    alone, mixed = total(unknown), total(unknown, turn("gpt-5.5", **SOL))
    assert (alone["api_equivalent_usd"], alone["unpriced_turns"]) == (None, 1)
    assert (mixed["output_tokens"], mixed["unpriced_turns"]) == (5005, 1)
    assert mixed["api_equivalent_usd"] == pytest.approx(0.29)


@pytest.mark.parametrize(
    ("capture", "model", "rates"),
    [
        pytest.param("opencode-1.19.5", "glm-4.6", (0.6, 2.2, 0.11, 0.6), id="opencode"),
        pytest.param("pi-0.73.1", "gpt-5.5", (5, 30, 0.5, 5), id="pi"),
    ],
)
def test_an_agents_own_cost_is_not_used(home, capture, model, rates):
    truth = install(CAPTURES / capture, home)["models"][model]
    kinds = ("input", "output", "cache_read", "cache_write")
    usd = sum(truth[f"{kind}_tokens"] * rate for kind, rate in zip(kinds, rates, strict=True))
    turns = read_home(["turns"])[0]["turns"].lazy().filter(model=model)
    values = priced_turns(turns, rate_card()).collect()["api_equivalent_usd"]
    assert values.sum() == pytest.approx(usd / MILLION)


def test_every_captured_model_has_a_rate():
    truths = [json.loads(path.read_text()) for path in CAPTURES.glob("*/truth.json")]
    models = {model for truth in truths for model in truth["models"]}
    assert len(models) > 10
    assert [model for model in models if rate_card().rate(model, NOW) is None] == []


def random_turn(rng, card):
    """A turn on or beside the edge of one of the card's rows."""
    rate = rng.choice(card.rates)
    day = rate.since if rate.since > date.min else NOW.date() - rng.randrange(900) * DAY
    at = datetime(day.year, day.month, day.day, tzinfo=UTC) + timedelta(minutes=rate.from_minute)
    at += timedelta(milliseconds=rng.choice([-1, 0, rng.randrange(10**10)]))
    prompt = max(0, rate.from_tokens + rng.choice([-1, 0, rng.randrange(600_000), 10**12]))
    a, b, c = sorted(rng.randint(0, prompt) for _ in range(3))
    spelled = rng.choice(["{}"] * 5 + ["{}-20260101", "{}[1m]", "eu.{}", "{}-fast", "{}-x"])
    models = [spelled.format(rate.model)] * 9 + [rng.choice(list(card.aliases)), None]
    return turn(
        rng.choice(models),
        at.isoformat(),
        *(a, b - a, c - b, prompt - c, rng.randrange(9000)),
        tier=rng.choice([rate.tier] * 6 + ["standard", "fast", "other"]),
        region=rng.choice([None, None, "us"]),
        web_searches=rng.choice([0, 0, 0, 2]),
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_stage_and_the_look_up_agree(seed):
    rng, shipped = random.Random(seed), rate_card()
    models = [rate.model for rate in rng.sample(shipped.rates, 20)] + ["new-1", "new-2"]
    added = [flat(m, rng.random(), NOW.date() - rng.randrange(200) * DAY) for m in models]
    card = RateCard((*added, *shipped.rates), shipped.aliases)
    turns = [random_turn(rng, card) for _ in range(3000)]
    table = frame("turns", *turns)

    rows = priced_turns(table, card).collect()

    expected = [price(card, **each) for each in turns]
    assert 500 < expected.count(None) < 2000
    assert rows["api_equivalent_usd"].to_list() == close_to(expected)
    kept = table.collect().drop("provider")
    assert rows.select(kept.columns).equals(kept)
    contract_of("priced_turns").validate(rows)


def test_no_turns_give_no_rows():
    rows = priced()
    assert rows.height == 0
    contract_of("priced_turns").validate(rows)


def test_a_query_reads_only_what_it_needs():
    turns = priced_turns(frame("turns", turn("gpt-5.5")), rate_card())
    assert 'PROJECT["output_tokens"] 1/' in turns.select("output_tokens").explain()
    assert " 10/" in turns.select("api_equivalent_usd").explain()


def test_the_look_up_loads_no_dataframe_library():
    script = (
        "import sys; from tokenops.settings.rates import rate_card; rate_card();"
        "print({'polars', 'ruamel.yaml', 'httpx', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "set()\n"
