"""Routes that wait for the user's word: one small file each, which the router can read at once."""

import os
from contextlib import suppress
from typing import Literal

import msgspec

from ..guards import ledger
from ..settings import epoch, notes, places
from ..settings.state_files import read_state

KEPT = 512
Status = Literal["pending", "approved", "denied"]


class Proposal(msgspec.Struct, frozen=True):
    provider: str
    from_model: str
    to_model: str
    ceiling: str | None  # the preferred model in its way; None if the user asked to be asked
    raised_at: float
    status: Status = "pending"

    @property
    def key(self) -> str:
        return f"{self.provider}|{self.from_model}|{self.to_model}"

    @property
    def decision_id(self) -> str:
        return ledger.decision_id(self.key, self.ceiling, self.raised_at)


def raised(provider: str, asked: str, target: str, ceiling: str | None) -> tuple[Proposal, bool]:
    """The route's proposal, and whether it is new. No answer carries over to another ceiling."""
    new = Proposal(provider, asked, target, ceiling, epoch.seconds())
    if (known := read_state(_path(new.key), Proposal)) and known.ceiling == ceiling:
        return known, False
    with suppress(OSError):  # the route then goes on waiting
        save(new)
    return new, True


def save(proposal: Proposal) -> None:
    notes.write(_path(proposal.key), msgspec.to_builtins(proposal), KEPT)


def stored() -> list[Proposal]:
    """The newest first."""
    found = (read_state(path, Proposal) for path in notes.in_folder(os.path.dirname(_path(""))))
    return sorted(filter(None, found), key=lambda each: (-each.raised_at, each.key))


def _path(key: str) -> str:
    return places.data("routing", "proposals", f"{notes.digest(key)}.json")
