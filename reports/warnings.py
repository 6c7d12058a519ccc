"""What was passed over while reading: one warning for each kind, with how many and where."""

from collections import Counter

from ..pipelines.discovery import Fault
from ..pipelines.readers.blocks import LINE_LIMIT_BYTES
from ..settings.paths import tilde
from .words import count

NAMED_PLACES = 3
WORDING = {
    "damaged": ("damaged line", "Found {}, and counted only what is whole in them"),
    "oversized": ("line", f"Skipped {{}} over {LINE_LIMIT_BYTES >> 20} MB"),
    "unreadable": ("path", "Could not read {}, so usage may be missing"),
    "unknown": ("file", "Found {} in no format this version knows, so usage may be missing"),
}


def describe_faults(faults: list[Fault]) -> list[str]:
    warnings: list[str] = []
    for kind, (noun, sentence) in WORDING.items():
        found: Counter[tuple[str, str]] = Counter()
        for fault in sorted(fault for fault in faults if fault.kind == kind):
            found[fault.path, fault.reason] += fault.times
        if found:
            worst = found.most_common(NAMED_PLACES)
            places = [f"{tilde(path)} ({reason or times})" for (path, reason), times in worst]
            if more := len(found) - len(places):
                places.append(f"and {count(more, 'other')}")
            how_many = count(found.total(), noun)
            warnings.append(f"{sentence.format(how_many)}: {', '.join(places)}.")
    return warnings
