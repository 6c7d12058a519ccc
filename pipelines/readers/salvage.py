"""The slow path for JSON that msgspec refuses: keep every record and field that is whole."""

import json
import re
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple, TypeVar

import msgspec

T = TypeVar("T")
REFUSED = (msgspec.DecodeError, UnicodeError, RecursionError)
RECORD_START = re.compile(r'\{\s*"[^"]{0,200}"\s*:')
RECORD_END = re.compile(r"[\s\0]*(?:\{|\Z)")
MOST_RETRIES = 32  # each costs a pass over the line
MOST_RECORDS = 100_000  # on one line; what follows them is damage
PATH_STEP = re.compile(r"\.([^.\[`]+)|\[(\d+)\]")
# Ids and counts. Without one, what holds it would be counted wrongly or twice, so that goes too.
VITAL = re.compile(
    r"id|responseId|response_id|\w+_tokens|input|output|thoughts|reasoning|tool|total"
    r"|cache|cached|cacheRead|cacheWrite|read|write"
)


class Salvage(NamedTuple):
    records: list[dict[str, Any]]
    skipped: bool  # something else came before one of them
    tail: str  # what follows the last


def salvage(line: bytes | memoryview, *, finished: bool = True) -> Salvage:
    """The whole records in a line."""
    text = str(line, "utf-8-sig", "replace").strip()
    decoder = json.JSONDecoder(strict=False, parse_constant=str)
    records: list[dict[str, Any]] = []
    position = covered = failures = 0
    skipped, follows_record = False, True
    while failures < MOST_RETRIES and (found := RECORD_START.search(text, position)):
        if len(records) == MOST_RECORDS:
            break
        follows_record = follows_record and not text[covered : found.start()].strip()
        try:
            record, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            if not finished and getattr(error, "pos", 0) >= len(text):
                break  # sound so far: what looks like a record at its end is a part of it
            position, failures, follows_record = found.start() + 1, failures + 1, False
            continue
        # An object nested in a cut record is whole too, but a comma or bracket follows it.
        if follows_record or RECORD_END.match(text, position):
            records.append(record)
            skipped, covered, follows_record = skipped or not follows_record, position, True
    return Salvage(records, skipped, text[covered:].lstrip())


def conform(record: Any, shape: msgspec.json.Decoder[T]) -> tuple[T | None, bool]:
    """Decode a record without the fields that do not fit, and say whether any held a value."""
    lost = False
    for _ in range(MOST_RETRIES):
        try:  # lone surrogates become `?`
            data = json.dumps(record, ensure_ascii=False).encode(errors="replace")
            return shape.decode(data), lost
        except msgspec.ValidationError as error:
            path = str(error).partition(" - at `$")[2].partition("[...]")[0]
        except REFUSED:
            break
        keys: list[Any] = [name or int(index) for name, index in PATH_STEP.findall(path)]
        if reduce(getitem, keys, record) is not None:
            lost = True
            while keys and VITAL.fullmatch(str(keys[-1])):
                keys.pop()
        if not keys:
            break
        holder = reduce(getitem, keys[:-1], record)
        if isinstance(keys[-1], int):
            holder[keys[-1]] = {}  # the others keep their numbers
        else:
            del holder[keys[-1]]
    return None, True
