"""The slow path for JSON that msgspec refuses: keep every record that is whole."""

import json
import re
from typing import Any

RECORD_START = re.compile(r'\{\s*"')
RECORD_END = re.compile(r"[\s\0]*(?:\{|\Z)")
MOST_FAILURES = 500  # each costs a pass over the line


def salvage(line: bytes | memoryview) -> tuple[list[dict[str, Any]], bool]:
    """The whole records in a line, and whether anything else was in it."""
    text = str(line, "utf-8-sig", "replace")
    decoder = json.JSONDecoder(strict=False)
    records: list[dict[str, Any]] = []
    position = covered = failures = 0
    damaged = False
    while failures < MOST_FAILURES and (found := RECORD_START.search(text, position)):
        try:
            record, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            position, failures = found.start() + 1, failures + 1
            continue
        starts_clean = not text[covered : found.start()].strip()
        # An object nested in a cut record is whole too, but a comma or bracket follows it.
        if starts_clean or RECORD_END.match(text, position):
            records.append(record)
            damaged, covered = damaged or not starts_clean, position
    return records, damaged or bool(text[covered:].strip())


def clean_json(record: dict[str, Any]) -> bytes:
    """A salvaged record as JSON that msgspec accepts: lone surrogates become `?`."""
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
