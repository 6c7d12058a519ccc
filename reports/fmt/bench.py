"""What each level leaves of captured output, footer included."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...guards.fmt.filtering import LEVELS
from ...guards.fmt.plan import Plan
from ...pipelines.fmt_replay import compact_size, fmt_config
from ...settings.errors import UsageError
from ...settings.thresholds.findings import BYTES_PER_TOKEN


@dataclass(frozen=True, slots=True)
class Left:
    bytes: int
    saved_percent: float | None
    tokens_saved: int


@dataclass(frozen=True, slots=True)
class Sample:
    file: str
    formatter: str | None
    raw_bytes: int
    levels: dict[str, Left]


@dataclass(frozen=True, slots=True)
class Bench:
    files: list[Sample]
    total: Sample


def measured(corpus: str) -> Bench:
    folder = Path(corpus).expanduser()
    if not (paths := sorted(filter(Path.is_file, folder.rglob("*.txt")))):
        raise UsageError(f"{corpus} holds no file named <command>.<label>.txt.")
    config = fmt_config()
    files: list[Sample] = []
    for path in paths:
        plans = [Plan([path.name.partition(".")[0]], config, level) for level in LEVELS]
        sizes = [compact_size(plan, _chunks(path)) for plan in plans]
        name, formatter = path.relative_to(folder).as_posix(), plans[0].formatter
        files.append(
            _sample(name, formatter.name if formatter else None, path.stat().st_size, sizes)
        )
    sums = [sum(each.levels[level].bytes for each in files) for level in LEVELS]
    return Bench(files, _sample("total", None, sum(each.raw_bytes for each in files), sums))


def _chunks(path: Path) -> Iterable[bytes]:
    with path.open("rb") as stream:
        yield from iter(lambda: stream.read(1 << 16), b"")


def _sample(name: str, formatter: str | None, raw: int, sizes: list[int]) -> Sample:
    def left(size: int) -> Left:
        percent = round(100 * (raw - size) / raw, 1) if raw else None
        return Left(size, percent, (raw - size) // BYTES_PER_TOKEN)

    return Sample(name, formatter, raw, dict(zip(LEVELS, map(left, sizes), strict=True)))
