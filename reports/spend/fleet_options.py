"""Which lakes a report is asked about, and which of them it covered.

These are no fields of a report's options, so the API and MCP cannot aim it at a URL or a scheduler.
"""

from importlib.util import find_spec

import msgspec

from ...settings.errors import TokenOpsError, UsageError
from ...settings.extras import needs
from ..words import count


class Fleet(msgspec.Struct, frozen=True):
    lakes: str
    scheduler: str | None = None


class LeftOut(msgspec.Struct, frozen=True):
    lake: str
    reason: str


class Reach(msgspec.Struct, frozen=True):
    lakes: int  # that were counted
    copied_turns: int  # not counted, as another lake holds them too
    left_out: list[LeftOut]

    @property
    def exit_code(self) -> int:
        """A total that is short of a lake must not look whole to a script."""
        return int(bool(self.left_out))

    def sentence(self) -> str:
        parts = [f"Over {count(self.lakes, 'lake')}"]
        if self.left_out:
            parts.append(f"{len(self.left_out):,} more left out")
        if self.copied_turns:
            parts.append(f"{count(self.copied_turns, 'copy', 'copies')} of turns not counted again")
        return f"{'; '.join(parts)}."


def fleet_of(lakes: str | None, scheduler: str | None, *, demo: bool) -> Fleet | None:
    if lakes is None:
        if scheduler is not None:
            raise UsageError("--scheduler is where --lakes runs. Give --lakes too.")
        return None
    if not lakes.strip() or (scheduler is not None and not scheduler.strip()):
        raise UsageError(f"--{'scheduler' if lakes.strip() else 'lakes'} is empty.")
    if demo:
        raise UsageError("The demo has no lakes. Give --demo or --lakes.")
    if not all(map(find_spec, ("dask", "distributed", "fsspec"))):
        raise TokenOpsError(f"--lakes {needs('fleet')}")
    return Fleet(lakes, scheduler)
