"""A session's API-equivalent cost as of its last turn end. The coach writes it; guards read it."""

from ..settings import notes, places
from .payload import number

KEPT = 512


def cost_usd(client: str, session: str) -> float | None:
    """None until the coach has priced a turn of the session."""
    return number(notes.read(_path(client, session)), "usd")


def unpriced_turns(client: str, session: str) -> int:
    """Turns with no rate."""
    return int(number(notes.read(_path(client, session)), "unpriced_turns") or 0)


def is_floor(client: str, session: str) -> bool:
    """Whether turns are missing from the cost: unpriced ones, or ones not read yet."""
    behind = notes.read(_path(client, session)).get("behind") is True
    return behind or unpriced_turns(client, session) > 0


def is_kept(client: str, session: str) -> bool:
    """False until the session's first turn has ended."""
    return bool(notes.version(_path(client, session)))


def keep(
    client: str, session: str, usd: float | None, unpriced_turns: int = 0, *, behind: bool = False
) -> None:
    note = {"usd": usd, "unpriced_turns": unpriced_turns, "behind": behind}
    notes.write(_path(client, session), note, KEPT)


def _path(client: str, session: str) -> str:
    return places.data("coach", "costs", f"{notes.digest(client, session)}.json")
