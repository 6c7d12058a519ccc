"""The shipped card against its generator, and against the calculator of its source."""

import fnmatch
import random
import tomllib
from datetime import UTC, date, datetime, timedelta

import pytest
from genai_prices import Usage, calc_price

from support import NOW
from tokenops.pipelines.prices.generate import OVERLAY, generated_files
from tokenops.settings.rates import price, shipped_card

RULES = tomllib.loads(OVERLAY.read_text("utf-8"))
MODELS = sorted({rate.model for rate in shipped_card().rates})
SOURCE_IDS = {take.get("maker", name): name for name, take in RULES["take"].items()}
OUR_OWN = {*RULES["same_rates"], *(name for each in RULES["models"].values() for name in each)}
CONTEXTS = {
    "standard": None,
    "batch": {"processing": "batch"},
    "flex": {"service_tier": "flex"},
    "fast": {"speed": "fast", "service_tier": "priority"},
    "ultrafast": {"service_tier": "ultrafast"},
}
# Ids of ours that the source knows only in another form.
SOURCE_SPELLINGS = {
    "claude-5-0-opus": "claude-5.0-opus",
    "claude-5-0-sonnet": "claude-5.0-sonnet",
    "claude-opus-5-0": "claude-opus-5.0",
    "claude-sonnet-5-0": "claude-sonnet-5.0",
    "codestral": "codestral-latest",
    "gpt-5-2-pro": "gpt-5-2-pro-2025-12-11",
    "magistral-small": "magistral-small-latest",
    "mistral-medium-3-1": "mistral-medium-2508",
}
ALL_TIERS_CHECKED = datetime(2026, 11, 19, tzinfo=UTC)


def matches(globs, model):
    return any(fnmatch.fnmatchcase(model, glob) for glob in globs)


def test_the_shipped_files_are_what_the_generator_writes():
    for path, text in generated_files().items():
        assert path.read_text("utf-8") == text, "Run python -m tokenops.pipelines.prices.generate"


def test_every_overlay_rule_names_a_model_on_the_card():
    tables = [RULES["regions"], RULES["long_writes"], RULES["peak_hours_since"]]
    tables += [*RULES["tiers"].values(), *(take["models"] for take in RULES["take"].values())]
    globs = [glob for table in tables for glob in table]
    assert [glob for glob in globs if not fnmatch.filter(MODELS, glob)] == []


def test_no_rate_is_zero_and_every_day_has_a_base_rate():
    starts = {rate[1:6] for rate in shipped_card().rates}
    assert len(starts) == len(shipped_card().rates)
    for rate in shipped_card().rates:
        assert min(rate[6:11]) > 0, rate
        assert (rate.model, rate.tier, date.min, 0, 0) in starts
        assert {(*rate[1:4], 0, 0), (*rate[1:5], 0)} <= starts


def test_every_alias_is_the_model_that_the_source_takes_it_for():
    for alias, model in shipped_card().aliases.items():
        provider = SOURCE_IDS[shipped_card().listing(alias).maker]
        written = SOURCE_SPELLINGS.get(alias, alias)
        assert calc_price(Usage(), written, provider_id=provider).model.id.lower() == model


def test_prices_agree_with_the_calculator_of_the_source():
    rng, compared = random.Random(7), 0
    for rate in shipped_card().rates * 6:
        if rate.model in OUR_OWN or matches(RULES["tiers"].get(rate.tier, ()), rate.model):
            continue
        earliest = ALL_TIERS_CHECKED if rate.tier != "standard" else NOW - timedelta(days=700)
        if matches(RULES["peak_hours_since"], rate.model):
            earliest = datetime(2026, 8, 17, tzinfo=UTC)
        begins = datetime.combine(max(rate.since, date(2025, 1, 1)), datetime.min.time(), UTC)
        late = rng.choice([-1, 0, rng.randrange(10**6), rng.randrange(6 * 10**7)])
        at = max(earliest, begins + timedelta(minutes=rate.from_minute, seconds=late))
        prompt = max(1, rate.from_tokens + rng.choice([-1, 0, rng.randrange(600_000)]))
        long, written, cached = sorted(rng.randint(0, prompt) for _ in range(3))
        counts = {
            "output_tokens": rng.randrange(9000),
            "cache_read_tokens": cached - written,
            "cache_write_tokens": written,
            "cache_write_1h_tokens": 0 if matches(RULES["long_writes"], rate.model) else long,
            "web_searches": rng.randrange(3) if rate.web_search and at >= begins else 0,
        }
        name = SOURCE_SPELLINGS.get(rate.model, rate.model)
        theirs = calc_price(
            Usage(input_tokens=prompt, **counts),
            name,
            provider_id=SOURCE_IDS[rate.maker],
            genai_request_timestamp=at,
            price_context=CONTEXTS[rate.tier],
        )
        ours = price(
            shipped_card(), name, at, input_tokens=prompt - cached, tier=rate.tier, **counts
        )
        assert ours == pytest.approx(float(theirs.total_price), rel=1e-9), (rate, at, prompt)
        compared += 1
    assert compared > 2500
