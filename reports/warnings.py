"""What was passed over while reading: one warning for each kind, with how many and where."""

from ..pipelines.discovery import Fault
from ..pipelines.readers.blocks import LINE_LIMIT_BYTES
from ..settings.paths import tilde
from .words import count

NAMED_PLACES = 3
WORDING = {
    "damaged": ("damaged line", "Skipped {}; whole records beside them are counted"),
    "oversized": ("line", f"Skipped {{}} over {LINE_LIMIT_BYTES >> 20} MB"),
    "unreadable": ("path", "Could not read {}, so usage may be missing"),
    "unknown": ("file", "Found {} in no format this version knows, so usage may be missing"),
}


def describe_faults(faults: list[Fault]) -> list[str]:
    warnings: list[str] = []
    for kind, (noun, sentence) in WORDING.items():
        found = sorted((f for f in faults if f.kind == kind), key=lambda f: (-f.times, f.path))
        if found:
            places = [f"{tilde(f.path)} ({f.reason or f.times})" for f in found[:NAMED_PLACES]]
            if more := len(found) - len(places):
                places.append(f"and {count(more, 'other')}")
            how_many = count(sum(fault.times for fault in found), noun)
            warnings.append(f"{sentence.format(how_many)}: {', '.join(places)}.")
    return warnings
