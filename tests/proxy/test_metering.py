"""Bytes and headers in, turns and readings out."""

import gzip
import json
import random
import zlib

import brotli
import pytest
import zstandard

from proxy.vendors import chat, cohere, counts, event, gemini, messages, responses
from tokenops.server.proxy.families import family_of
from tokenops.server.proxy.limits import limits_in
from tokenops.server.proxy.meter import Meter

VENDORS = (messages, chat, responses, gemini, cohere)
ENCODINGS = {"": bytes, "gzip": gzip.compress, "deflate": zlib.compress}
ENCODINGS |= {"br": brotli.compress, "zstd": zstandard.compress}


def metered(path, *chunks, encoding=""):
    meter = Meter(family_of(path), encoding)
    for chunk in chunks:
        meter.feed(chunk)
    return meter.turns("asked-for")


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize("streamed", [False, True])
def test_a_reply_is_metered_however_it_is_compressed_and_split(vendor, streamed):
    sample = vendor()
    for ending in (b"\n", b"\r\n", b"\r"):
        for encoding, compress in ENCODINGS.items():
            data = compress(sample.body(streamed).replace(b"\n", ending))
            for size in (1, 7, len(data)):
                chunks = (data[at : at + size] for at in range(0, len(data), size))
                [turn] = metered(sample.path, *chunks, encoding=encoding)
                found = counts(turn), turn["model"], turn["partial"]
                assert found == (sample.counts, sample.model, False), (ending, encoding, size)


V1_END = {"generation_id": "x", "meta": {"billed_units": {"input_tokens": 3, "output_tokens": 4}}}
DIALECTS = {
    "xAI counts reasoning beside the output": (
        chat().path,
        chat(total_tokens=128).body(False),
        (36, 64, 0, 28, 8),
    ),
    "xAI may do so in Responses too": (
        "/v1/responses",
        b'{"usage":{"input_tokens":32,"output_tokens":9,"total_tokens":135,'
        b'"output_tokens_details":{"reasoning_tokens":94}}}',
        (32, 0, 0, 103, 94),
    ),
    "DeepSeek names its cache hits": (
        "/chat/completions",
        chat(prompt_tokens_details=None, prompt_cache_hit_tokens=90).body(True),
        (10, 90, 0, 20, 8),
    ),
    "Groq keeps usage under its own key": (
        chat().path,
        event(chat().events[1] | {"x_groq": {"usage": {"prompt_tokens": 9}}}),
        (9, 0, 0, 0, 0),
    ),
    "embeddings": ("/v1/embeddings", b'{"usage":{"prompt_tokens":8}}', (8, 0, 0, 0, 0)),
    "Gemini streams an array without alt=sse": (
        "/v1/models/m:streamGenerateContent",
        json.dumps(gemini().events, indent=1).encode(),
        gemini().counts,
    ),
    "Cohere v1 streams lines": (
        "/v1/chat",
        b'{"text":"a"}\n' + json.dumps({"finish_reason": "COMPLETE", "response": V1_END}).encode(),
        (3, 0, 0, 4, 0),
    ),
    "comments, and data on two lines": (
        chat().path,
        b": wait\n\n" + chat().body(True).replace(b'"usage"', b'\ndata:"usage"'),
        chat().counts,
    ),
}


@pytest.mark.parametrize(("path", "body", "expected"), DIALECTS.values(), ids=DIALECTS)
def test_dialects(path, body, expected):
    [turn] = metered(path, body)
    assert (counts(turn), turn["partial"]) == (expected, False)


def test_all_that_changes_a_price_is_kept_and_an_advisor_is_a_turn_of_its_own():
    advisor = {"type": "advisor_message", "model": "big", "input_tokens": 9, "output_tokens": 70}
    sample = messages(
        cache_creation={"ephemeral_1h_input_tokens": 20},
        server_tool_use={"web_search_requests": 2},
        speed="fast",
        inference_geo="us",
        iterations=[{"type": "message", "output_tokens": 50}, advisor],
    )
    turn, advice = metered(sample.path, sample.body(True))
    kept = ("id", "cache_write_1h_tokens", "web_searches", "tier", "region")
    assert [turn[name] for name in kept] == ["msg_1:11:700:30", 20, 2, "fast", "us"]
    assert (advice["id"], advice["model"], advice["output_tokens"]) == ("msg_1/1:9:0:0", "big", 70)


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_damaged_reply_raises_nothing_and_gives_no_negative_count(vendor):
    sample, chance = vendor(), random.Random(8)
    odd = (b"null", b"-3", b'"x"', b"[]", b"[1]", b"{}", b"1e99", b"true", b"\xff", b"[" * 2000)
    for _ in range(300):
        pieces = sample.body(chance.random() < 0.5).split(b": ")
        at = chance.randrange(1, len(pieces))
        pieces[at] = chance.choice(odd) + b', "was": ' + pieces[at]
        for turn in metered(sample.path, b": ".join(pieces)):
            assert all(type(n) is int and 0 <= n <= 700 for n in counts(turn))
    for encoding in (*list(ENCODINGS)[1:], "unheard-of"):
        assert metered(sample.path, sample.body(True), b"more", encoding=encoding) == []


@pytest.mark.parametrize(
    "path", ["/v1/messages/count_tokens", "/v1/responses/input_tokens", "/v1/models/m:countTokens"]
)
def test_counting_tokens_is_no_turn(path):
    assert family_of(path) is None


def named(prefix, **values):
    return {prefix + name.replace("_", "-"): str(value) for name, value in values.items()}


LIMITS = {
    "a Claude plan": (
        named("anthropic-ratelimit-unified-5h-", utilization=0.38, reset=1800000000),
        [("anthropic", "window", "claude", 300, 38, 1800000000000)],
    ),
    "a ChatGPT plan": (
        named("x-codex-secondary-", used_percent=40.5, window_minutes=10080, reset_at=1800000000),
        [("openai", "window", "codex", 10080, 40.5, 1800000000000)],
    ),
    "an Anthropic key": (
        named("anthropic-ratelimit-tokens-", limit=80, remaining=60, reset="1970-01-01T00:01:00Z"),
        [("mock", "rate_limit", "tokens", None, 25, 60_000)],
    ),
    "an OpenAI key": (
        named("x-ratelimit-", limit_requests=500, remaining_requests=0, reset_requests="6m0s"),
        [("mock", "rate_limit", "requests", None, 100, None)],
    ),
    "nonsense": (
        named("x-ratelimit-", limit_tokens=0, remaining_tokens=0)
        | named("anthropic-ratelimit-unified-", **{"5h_utilization": "nan", "7d_utilization": -1})
        | named("x-codex-primary-", used_percent=0, window_minutes=0),
        [],
    ),
}


@pytest.mark.parametrize(("headers", "expected"), LIMITS.values(), ids=LIMITS)
def test_rate_limit_headers(headers, expected):
    assert list(limits_in(headers, "mock")) == expected
