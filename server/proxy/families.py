"""Where each API says what a response used. `meter` is the one engine that reads them all."""

import re
from collections.abc import Mapping
from typing import NamedTuple

Path = tuple[str, ...]


class Family(NamedTuple):
    path: re.Pattern[str]  # of a POST. Its `model` group, if it has one, stands for the body's
    envelopes: tuple[str, ...]  # the keys under which an event may hold the response
    facts: list[tuple[str, Path]]  # of a fact's places, the last that is filled counts
    ends: tuple[str, ...]  # the types of a stream's last event. A `finish` fact ends it too
    cache_in_input: bool = True
    tiers: Mapping[str, str] = {}


def _facts(**places: str) -> list[tuple[str, Path]]:
    """Each fact's places are dotted paths, with spaces between them."""
    return [(fact, tuple(path.split("."))) for fact in places for path in places[fact].split()]


OPENAI_TIERS = {"priority": "fast", "fast": "fast", "flex": "flex"}

MESSAGES = Family(
    re.compile(r"/v1/messages$"),
    ("message",),
    _facts(
        id="id",
        model="model",
        input="usage.input_tokens",
        output="usage.output_tokens",
        read="usage.cache_read_input_tokens",
        written="usage.cache_creation_input_tokens",
        written_1h="usage.cache_creation.ephemeral_1h_input_tokens",
        reasoning="usage.output_tokens_details.thinking_tokens",
        searches="usage.server_tool_use.web_search_requests",
        tier="usage.service_tier",
        speed="usage.speed",
        region="usage.inference_geo",
        iterations="usage.iterations",
    ),
    ("message_stop",),
    cache_in_input=False,
    tiers={"fast": "fast", "batch": "batch"},
)
CHAT = Family(
    re.compile(r"/(completions|embeddings)$"),
    ("x_groq",),
    _facts(
        id="id",
        model="model",
        input="usage.prompt_tokens",
        output="usage.completion_tokens",
        total="usage.total_tokens",
        read="usage.prompt_cache_hit_tokens usage.prompt_tokens_details.cached_tokens",
        written="usage.prompt_tokens_details.cache_write_tokens",
        reasoning="usage.completion_tokens_details.reasoning_tokens",
        tier="service_tier",
        finish="choices.finish_reason",
    ),
    (),
    tiers=OPENAI_TIERS,
)
RESPONSES = Family(
    re.compile(r"/responses(/compact)?$"),
    ("response",),
    _facts(
        id="id",
        model="model",
        input="usage.input_tokens",
        output="usage.output_tokens",
        total="usage.total_tokens",
        read="usage.input_tokens_details.cached_tokens",
        written="usage.input_tokens_details.cache_write_tokens",
        reasoning="usage.output_tokens_details.reasoning_tokens",
        tier="service_tier",
    ),
    ("response.completed", "response.incomplete"),
    tiers=OPENAI_TIERS,
)
GEMINI = Family(
    re.compile(r"/models/(?P<model>[^/:]+)(:|%3[Aa])(streamG|g)enerateContent$"),
    (),
    _facts(
        id="responseId",
        model="modelVersion",
        input="usageMetadata.promptTokenCount",
        tool_input="usageMetadata.toolUsePromptTokenCount",
        output="usageMetadata.candidatesTokenCount",
        thoughts="usageMetadata.thoughtsTokenCount",
        read="usageMetadata.cachedContentTokenCount",
        finish="candidates.finishReason promptFeedback.blockReason",
    ),
    (),
)
COHERE = Family(
    re.compile(r"/v[12]/chat$"),
    ("delta", "response"),
    _facts(
        id="generation_id id",
        input="meta.billed_units.input_tokens usage.billed_units.input_tokens",
        output="meta.billed_units.output_tokens usage.billed_units.output_tokens",
        finish="finish_reason",
    ),
    (),
)
FAMILIES = (MESSAGES, CHAT, RESPONSES, GEMINI, COHERE)


def family_of(path: str) -> Family | None:
    """By the path alone, since a gateway may speak several."""
    return next((family for family in FAMILIES if family.path.search(path)), None)
