"""`lake sync`: publish this machine's rows, and take in the other machines'."""

import os
import shutil
from contextlib import suppress
from typing import NamedTuple

from ....settings import clock, spool
from ....settings.errors import TokenOpsError, UsageError
from ..layout import Lake
from ..refresh import is_due, refresh, start_in_background, writable_lake
from .index import MACHINE
from .state import State
from .stores import Store, opened, shown

LOCK = "sync"
NOT_SET_UP = "This machine does not sync. To begin, run `tokenops lake sync DIR_OR_URL`."


class Moved(NamedTuple):
    """Counts of files."""

    sent: int
    withdrawn: int
    taken: int
    dropped: int


def sync(target: str | None = None, actor: str = "cli") -> Moved:
    """With a target, which the user has agreed to, it sets syncing up first."""
    if is_due():
        refresh()
    lake = writable_lake()
    with lake.lock(LOCK):
        known = state_for(lake, target)
        state = known or State(str(target))
        with opened(state.target) as store:
            if target:
                store.make()
            if not known:
                state.save(lake)
                spool.record_event("lake_sync_start", shown(state.target), actor)
            folders = store.folders()
            if not target and state.synced_at and not any(map(MACHINE.fullmatch, folders)):
                raise TokenOpsError(
                    f"{shown(state.target)} has none of your machines. If it is not mounted, mount "
                    f"it. To fill it anew, run `tokenops lake sync {shown(state.target)}`."
                )
            return _exchange(lake, store, state, folders)


def state_for(lake: Lake, target: str | None) -> State | None:
    """None for a target that is not set up yet."""
    state = State.load(lake)
    if not state and not target:
        raise UsageError(NOT_SET_UP)
    if state and target and target != state.target:
        raise UsageError(
            f"This machine syncs with {shown(state.target)}. Run `tokenops lake sync --stop` first."
        )
    return state


def _exchange(lake: Lake, store: Store, state: State, folders: list[str]) -> Moved:
    from ...results import drop_results  # these load Polars, which waits until a refresh has forked
    from ..others import note_earliest
    from ..partitions import naming_damage
    from .publish import publish, written_by_clone
    from .take import Taking

    taking = Taking(lake, store, state)
    with lake.lock():
        machine = lake.begin().machine
    if written_by_clone(store, machine, state):
        old, machine = machine, _new_id(lake, state)
        taking.warnings.append(
            f"Another copy of this lake publishes as {old}, so this machine is now {machine}."
        )
    with naming_damage(lake):
        sent, withdrawn = publish(lake, store, machine, state)
        taking.run(folders, machine)
        note_earliest(lake)
    state.synced_at, state.warnings = clock.now(), taking.warnings
    state.save(lake)
    if taking.reshaped:
        drop_results(lake)
        start_in_background()
    return Moved(sent, withdrawn, taking.taken, taking.dropped)


def _new_id(lake: Lake, state: State) -> str:
    with lake.lock():
        manifest = lake.begin()
        manifest.machine = os.urandom(6).hex()
        state.sent = {}
        state.save(lake)
        lake.save(manifest)
    return manifest.machine


def stop(actor: str = "cli") -> tuple[str, list[str]]:
    """Withdraw this machine's rows and drop the others'. Returns the target, and warnings."""
    from ...results import drop_results
    from .publish import written_by_clone

    lake, warnings = writable_lake(), list[str]()
    with lake.lock(LOCK):
        if not (state := State.load(lake)):
            raise UsageError(NOT_SET_UP)
        with lake.lock():
            machine = lake.begin().machine
        left = f"Rows may be left in {shown(state.target)}/{machine}. Delete that by hand."
        try:
            with opened(state.target) as store:
                if machine not in store.folders():
                    if state.published_at:
                        warnings.append(left)
                elif not written_by_clone(store, machine, state):
                    store.withdraw(machine)
        except TokenOpsError:
            warnings.append(f"The target could not be reached. {left}")
        with lake.lock(), suppress(FileNotFoundError):
            shutil.rmtree(lake.others_root)
        lake.sync_state.unlink()
    drop_results(lake)
    start_in_background()
    spool.record_event("lake_sync_stop", shown(state.target), actor)
    return state.target, warnings


def withdraw_forgotten() -> list[str]:
    """After `lake forget`. Returns a warning if that has to wait."""
    try:
        if writable_lake().sync_state.exists():
            sync()
    except TokenOpsError as error:
        return [f"{error} What you forgot stays published until the next sync."]
    return []
