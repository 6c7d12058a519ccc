"""Cursor keeps no record of its tokens, so what its stop hook is told is stored as a turn."""

import msgspec

from ..guards.calls import CURSOR, Call
from ..guards.ledger import storable
from ..guards.payload import field, number, text
from ..pipelines.readers.rows import Turn
from ..settings import spool
from ..settings.sources import CURSOR_SOURCE

COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def turn_of(call: Call, now: float) -> Turn | None:
    """None where no tokens were reported. Cursor's input includes both cache counts."""
    prompt, output, read, written = (number(call.payload, name) for name in COUNTS)
    if not (generation := storable(text(call.payload, "generation_id"))) or not (prompt or output):
        return None
    read, written = int(read or 0), int(written or 0)
    return Turn(
        f"{CURSOR}:{generation}",
        int(now * 1000),
        0,
        max(0, int(prompt or 0) - read - written),
        int(output or 0),
        read,
        written,
        storable(call.model) or None,
        CURSOR,
        generation,
        partial=text(call.payload, "status") == "aborted" or prompt is None or output is None,
    )


def store(turn: Turn, call: Call) -> None:
    roots = field(call.payload, "workspace_roots")
    folder = next(iter(roots), None) if isinstance(roots, list) else None
    spool.append(
        "turns",
        **msgspec.structs.asdict(turn),
        harness=CURSOR,
        source=CURSOR_SOURCE,
        session_id=storable(call.session),
        directory=folder.encode(errors="replace").decode() if isinstance(folder, str) else None,
    )
