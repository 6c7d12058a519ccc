"""What the lake holds."""

from dataclasses import dataclass
from datetime import UTC, datetime

from ...pipelines.discovery import find_files
from ...pipelines.lake.cursors import Cursors
from ...pipelines.lake.layout import Lake, configured_lake
from ...pipelines.lake.partitions import naming_damage, span
from ...pipelines.readers.known import SPOOL
from ...pipelines.readers.registry import stored_sources
from ...pipelines.readers.rows import LAKE_TABLES
from ...settings.config import load_config
from ...settings.paths import tilde
from ..options import NoOptions
from ..private import Private
from ..warnings import describe_faults
from .sync import Standing, standing


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    bytes: int
    rows: int
    first_at: datetime | None
    last_at: datetime | None


@dataclass(frozen=True, slots=True)
class LakeStatus:
    path: Private[str]
    enabled: bool
    format: int | None  # None until something is stored
    machine: str | None
    refreshed_at: datetime | None  # when every table last held every file
    forgotten_before: datetime | None
    forgotten_folders: Private[list[str]]
    files: int
    files_behind: int
    tables: list[Table]  # this machine's
    sync: Standing | None
    warnings: list[str]


def build(options: NoOptions) -> LakeStatus:
    lake = configured_lake()
    manifest, cursors = lake.manifest(), Cursors.load(lake)
    files, faults = find_files(stored_sources())
    transcripts = [each for each in files if each.harness != SPOOL.harness]
    with naming_damage(lake):
        tables = [Table(name, _size(lake, name), *span(lake, name)) for name in LAKE_TABLES]
    return LakeStatus(
        tilde(lake.root),
        load_config().storage.enabled,
        manifest and manifest.format,
        manifest and manifest.machine,
        _moment(cursors.complete_at),
        _moment(manifest and manifest.forgotten_before),
        [tilde(path) for path in manifest.forgotten_repositories] if manifest else [],
        len(transcripts),
        len(cursors.due(transcripts, activity=True)),
        tables,
        standing(lake),
        describe_faults(faults + cursors.faults(files)),
    )


def _moment(at: int | None) -> datetime | None:
    return datetime.fromtimestamp(at / 1000, UTC) if at else None


def _size(lake: Lake, table: str) -> int:
    return sum(lake.partition(table, month).stat().st_size for month in lake.months(table))
