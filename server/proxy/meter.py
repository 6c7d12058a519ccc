"""What one response used, read from its bytes as they pass."""

import os
from typing import Any

from ...pipelines.readers.rows import response_key
from .documents import Documents
from .families import Family, Path

TEXTS = {"id", "model", "tier", "speed", "region", "finish"}
Facts = dict[str, Any]


class Meter:
    def __init__(self, family: Family, encoding: str) -> None:
        self.family, self.documents = family, Documents(encoding)
        self.facts: Facts = {}
        self.ended = False

    def feed(self, chunk: bytes) -> None:
        for document in self.documents.feed(chunk):
            self._take(document)

    def turns(self, model: str | None) -> list[Facts]:
        """Call it once, at the end. Empty if the response never said what it used."""
        documents, whole = self.documents.rest()
        for document in documents:
            self._take(document)
        facts = self.facts
        self.ended |= "finish" in facts or whole
        facts.setdefault("id", os.urandom(12).hex())
        turns = [_turn(self.family, {"model": model} | facts)]
        for number, usage in enumerate(facts.get("iterations", ())):
            if _at(usage, ("type",)) == "advisor_message":  # billed beside the response's own
                advice = {"id": f"{facts['id']}/{number}"}
                _read(self.family, {"usage": usage, "model": usage.get("model")}, advice)
                turns.append(_turn(self.family, advice) | {"purpose": "advisor"})
        return [turn | {"partial": not self.ended} for turn in turns if _has_tokens(turn)]

    def _take(self, document: object) -> None:
        if isinstance(document, dict):
            self.ended |= document.get("type") in self.family.ends
            for response in (document, *map(document.get, self.family.envelopes)):
                if isinstance(response, dict):
                    _read(self.family, response, self.facts)


def _read(family: Family, response: dict[str, Any], facts: Facts) -> None:
    """Counts in a stream are running totals, but a later event may give 0 for one it leaves out."""
    for fact, path in family.facts:
        if path[0] in response and (value := _at(response, path)) and _fits(fact, value):
            if fact == "id":
                facts.setdefault(fact, value)
            else:
                facts[fact] = int(value) if isinstance(value, float) else value


def _at(value: Any, path: Path) -> Any:
    """A list on the way stands for its first item."""
    for key in path:
        if isinstance(value, list) and value:
            value = value[0]
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def _fits(fact: str, value: Any) -> bool:
    if fact in TEXTS:
        return isinstance(value, str) and len(value) < 512
    if fact == "iterations":
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)
    return type(value) in (int, float) and 0 < value <= 10**12


def _turn(family: Family, facts: Facts) -> Facts:
    """The conventions, and so the id, are those of the transcript readers."""
    uncached, output, read, written, reasoning, thoughts = (
        facts.get(name, 0)
        for name in ("input", "output", "read", "written", "reasoning", "thoughts")
    )
    if facts.get("total") == uncached + output + reasoning:  # xAI counts it beside the output
        output += reasoning
    if family.cache_in_input:
        read = min(read, uncached)
        written = min(written, uncached - read)
        uncached -= read + written
    uncached += facts.get("tool_input", 0)
    tiers = (family.tiers.get(facts.get(name, "")) for name in ("speed", "tier"))
    return {
        "id": response_key(facts["id"], uncached, read, written),
        "response_id": facts["id"],
        "model": facts.get("model"),
        "input_tokens": uncached,
        "output_tokens": output + thoughts,
        "cache_read_tokens": read,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": min(facts.get("written_1h", 0), written),
        "reasoning_tokens": min(reasoning, output) + thoughts,
        "web_searches": facts.get("searches", 0),
        "tier": next(filter(None, tiers), "standard"),
        "region": "us" if facts.get("region") == "us" else None,
    }


def _has_tokens(turn: Facts) -> bool:
    return any(count for name, count in turn.items() if name.endswith("_tokens"))
