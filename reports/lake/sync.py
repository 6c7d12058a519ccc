"""What `lake sync` did, and where syncing stands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from ...pipelines.lake.layout import Lake, configured_lake
from ...pipelines.lake.refresh import writable_lake
from ...pipelines.lake.sync import exchange
from ...pipelines.lake.sync.state import State
from ...pipelines.lake.sync.stores import shown, target_of
from ...settings.config import load_config
from ..private import Private

NOTICE = """\
This copies to {target}, now and at each later sync:

  - every turn: time, model, token counts, session, and a hash of the account
  - every tool call: the tool, the file's path and lines, size and outcome
  - of every prompt: its time, length and class, and a keyed hash
  - with each of those, the directory, repository, remote and branch, by name
  - compactions, interrupts, limit hits and the outcomes that you recorded
  - plan windows, and the balances and spend that vendors reported
  - the hash and subject of each commit that has turns placed on it

It sends no prompt, reply, command or file text, no secret, hash key, cursor or
setting, and no decision, approval or audit event. The files are not encrypted:
whoever can read that place can read all of this. The daemon repeats the sync
every {interval}; `tokenops lake sync --stop` ends it and withdraws the files.
"""


@dataclass(frozen=True, slots=True)
class Machine:
    machine: str
    here: bool
    turns: int  # that it publishes; a copied transcript's are in two machines'
    published_at: datetime | None  # when its rows last changed


@dataclass(frozen=True, slots=True)
class Standing:
    target: Private[str]
    synced_at: datetime | None
    machines: list[Machine]
    ignored: Private[list[str]]  # the last sync's warnings


@dataclass(frozen=True, slots=True)
class Synced:
    target: Private[str]
    stopped: bool = False
    files: dict[str, int] = field(default_factory=dict[str, int])
    machines: list[Machine] = field(default_factory=list[Machine])
    warnings: list[str] = field(default_factory=list[str])


def standing(lake: Lake) -> Standing | None:
    from ...pipelines.lake.partitions import naming_damage, span

    if not (state := State.load(lake)) or not (manifest := lake.manifest()):
        return None
    with naming_damage(lake):
        machines = [Machine(manifest.machine, True, span(lake, "turns")[0], state.published_at)]
        machines += [
            Machine(name, False, span(lake.other(name), "turns")[0], peer.published_at)
            for name, peer in sorted(state.peers.items())
        ]
    return Standing(shown(state.target), state.synced_at, machines, state.warnings)


def synced(place: str | None, confirm: Callable[[str], None]) -> Synced:
    """Before a first sync, `confirm` is told what will be sent, and raises to stop it."""
    lake = writable_lake()
    target = None if place is None else target_of(place, lake)
    if not exchange.state_for(lake, target) and target:
        confirm(NOTICE.format(target=shown(target), interval=load_config().storage.sync_interval))
    moved = exchange.sync(target)
    now = standing(configured_lake())
    assert now
    return Synced(now.target, False, moved._asdict(), now.machines, now.ignored)


def stopped() -> Synced:
    target, warnings = exchange.stop()
    return Synced(shown(target), stopped=True, warnings=warnings)
