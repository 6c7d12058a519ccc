"""Fit an answer into an agent's context, and say what was left out."""

from collections.abc import Iterator
from typing import Any

import msgspec

MOST_BYTES = 20_000  # about 6,000 tokens
Json = dict[str, Any]
Place = tuple[Any, ...]


def shortened(answer: Json, most_rows: int | None = None) -> Json:
    """Cuts in place, from the end of the largest list or text, so that totals always stay."""
    lengths: dict[Place, int] = {}  # before the first cut

    def cut(place: Place, keep: int) -> None:
        holder, key = _at(answer, place[:-1]), place[-1]
        lengths.setdefault(place, len(holder[key]))
        holder[key] = holder[key][:keep]

    if most_rows:
        for place, rows in list(_cuttable(answer)):
            if _is_table(place, rows) and len(rows) > most_rows:
                cut(place, most_rows)
    while (excess := _size(answer) - MOST_BYTES) > 0 and (found := dict(_cuttable(answer))):
        place = max(found, key=lambda place: _size(found[place]))
        # At most half at once, so that two long lists share the loss.
        cut(place, int(len(found[place]) * max(0.5, 1 - excess / _size(found[place]))))
    notes = [
        {"field": ".".join(map(str, place)), "shown": len(left), "of": length}
        for place, length in lengths.items()
        if (left := _at(answer, place)) is not None
    ]
    return answer | {"cut": notes} if notes else answer


def _cuttable(holder: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each long text and each list of several, with its place. Neither is looked into."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, (list, str)) and len(value) > (200 if isinstance(value, str) else 1):
            yield (*place, key), value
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
