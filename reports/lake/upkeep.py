"""What `refresh`, `lake check` and `lake forget` did."""

from dataclasses import dataclass, field

from ...pipelines.extract import OnProgress
from ...pipelines.lake.refresh import refresh, writable_lake
from ...settings import spool
from ...settings.paths import tilde
from ..warnings import describe_faults


@dataclass(frozen=True, slots=True)
class Repair:
    path: str
    cause: str
    moved_to: str | None


@dataclass(frozen=True, slots=True)
class Upkeep:
    files_read: int | None = None
    added: dict[str, int] = field(default_factory=dict[str, int])
    removed: dict[str, int] = field(default_factory=dict[str, int])
    repairs: list[Repair] | None = None  # None when nothing was checked
    warnings: list[str] = field(default_factory=list[str])

    @property
    def exit_code(self) -> int:
        return int(bool(self.repairs))


def refreshed(on_progress: OnProgress | None, repairs: list[Repair] | None = None) -> Upkeep:
    done = refresh(on_progress)
    warnings = [*describe_faults(done.faults), *done.notes]
    return Upkeep(done.files_read, done.gained, done.removed, repairs, warnings)


def checked(on_progress: OnProgress | None, actor: str) -> Upkeep:
    from ...pipelines.lake.repair import repair

    repairs = [
        Repair(tilde(path), cause, moved_to and tilde(moved_to))
        for path, cause, moved_to in repair(writable_lake())
    ]
    for each in repairs:
        spool.record_event("lake_repair", each.path, actor, cause=each.cause)
    return refreshed(on_progress, repairs)
