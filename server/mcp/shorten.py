"""Fit an answer into an agent's context, and say what was left out."""

from collections.abc import Iterator
from typing import Any

import msgspec

MOST_BYTES = 20_000  # about 6,000 tokens
Json = dict[str, Any]
Place = tuple[Any, ...]


def shortened(answer: Json, most_rows: int | None = None) -> Json:
    """Cuts in place, from the end of the largest list or text, so that totals always stay."""
    lengths: dict[Place, int] = {}

    def cut(place: Place, holder: Any, keep: int) -> None:
        lengths.setdefault(place, len(holder[place[-1]]))
        holder[place[-1]] = holder[place[-1]][:keep]

    for place, holder in list(_cuttable(answer)) if most_rows else ():
        rows = holder[place[-1]]
        if most_rows and _is_table(place, rows) and len(rows) > most_rows:
            cut(place, holder, most_rows)
    while (excess := _size(answer) - MOST_BYTES) > 0 and (found := list(_cuttable(answer))):
        place, holder = max(found, key=lambda each: _size(each[1][each[0][-1]]))
        value = holder[place[-1]]
        # At most half at once, so that two long lists share the loss.
        cut(place, holder, int(len(value) * max(0.5, 1 - excess / _size(value))))
    notes = [
        {"field": ".".join(map(str, place)), "shown": len(left), "of": length}
        for place, length in lengths.items()
        if (left := _at(answer, place)) is not None
    ]
    return answer | {"cut": notes} if notes else answer


def _cuttable(holder: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each long text and each list of several, with what holds it. A list goes before its items."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, (list, str)) and len(value) > (200 if isinstance(value, str) else 1):
            yield (*place, key), holder
        elif isinstance(value, (dict, list)):
            yield from _cuttable(value, (*place, key))


def _is_table(place: Place, value: Any) -> bool:
    return isinstance(value, list) and isinstance(value[0], dict) and len(place) <= 2


def _at(value: Any, place: Place) -> Any:
    for key in place:
        if isinstance(key, int) and key >= len(value):
            return None
        value = value[key]
    return value


def _size(value: Any) -> int:
    return len(msgspec.json.encode(value))
