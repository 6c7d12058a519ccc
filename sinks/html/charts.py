"""Where a chart's marks go, in percent of its width and height from the top left."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from ...pipelines.exchange import ExchangeRate
from ...reports.plans.windows import History, Instance
from ...reports.spend.by_key import ForecastDay
from ...reports.spend.daily import Daily, Row
from ...transforms.local_days import local_day

COLOURS = 6  # as many as the stylesheet has; the models after them share a grey
MOST_LINES, MOST_DATES = 5, 5


class Piece(NamedTuple):
    row: Row
    colour: int
    y: float
    height: float


class Column(NamedTuple):
    day: date
    x: float  # of its middle
    pieces: list[Piece]


@dataclass(frozen=True, slots=True)
class SpendChart:
    colours: dict[str | None, int]
    columns: list[Column]
    step: float  # from one day to the next
    dated: list[Column]
    lines: list[tuple[float, str]]  # y, and the amount there
    expected: str  # this and the next are SVG points
    band: str


class Curve(NamedTuple):
    line: str
    area: str
    outlook: str  # where the pace so far leads, in a window that is running out


def spend_chart(daily: Daily, ahead: list[ForecastDay]) -> SpendChart:
    first, last = (local_day(at, daily.timezone) for at in (daily.window.since, daily.window.until))
    last = ahead[-1].day if ahead else last
    days = [first + timedelta(step) for step in range((last - first).days + 1)]
    step = 100 / len(days)
    x = {day: (at + 0.5) * step for at, day in enumerate(days)}
    by_model: dict[str | None, float] = defaultdict(float)
    by_day: dict[date, float] = defaultdict(float)
    for row in daily.rows:
        by_model[row.model] += row.api_equivalent_usd or 0
        by_day[row.day] += row.api_equivalent_usd or 0
    rank = {model: at for at, model in enumerate(sorted(by_model, key=lambda m: -by_model[m]))}
    colours = {model: min(at, COLOURS) for model, at in rank.items()}
    peaks = [*by_day.values(), *(day.high_usd or day.api_equivalent_usd for day in ahead)]
    top, lines = _scale(max(peaks, default=0), daily.currency)

    columns = {day: Column(day, x[day], []) for day in days}
    for row in sorted(daily.rows, key=lambda row: rank[row.model]):
        pieces, height = columns[row.day].pieces, 100 * (row.api_equivalent_usd or 0) / top
        base = pieces[-1].y if pieces else 100
        pieces.append(Piece(row, colours[row.model], base - height, height))

    def along(field: str) -> list[tuple[float, float]]:
        known = [(day.day, getattr(day, field)) for day in ahead]
        return [(x[day], 100 * usd / top) for day, usd in known if usd is not None]

    every = ceil(len(days) / MOST_DATES)
    return SpendChart(
        colours,
        list(columns.values()),
        step,
        list(columns.values())[every // 2 :: every],
        lines,
        _points(along("api_equivalent_usd")),
        _points(along("high_usd") + along("low_usd")[::-1]),
    )


def curve(instance: Instance, window: History) -> Curve:
    points = [(0.0, 0.0), *((each.gone_percent, each.used_percent) for each in instance.points)]
    outlook = []
    out, opened, resets = window.runs_out_at, window.opened_at, window.resets_at
    if not instance.ended and out and opened and resets:
        outlook = [points[-1], (100 * (out - opened) / (resets - opened), 100)]
    return Curve(_points(points), _points([*points, (points[-1][0], 0)]), _points(outlook))


def _scale(peak_usd: float, rate: ExchangeRate) -> tuple[float, list[tuple[float, str]]]:
    """The dollars at the top, and grid lines at amounts that are round in the user's currency."""
    per_usd = rate.per_usd if rate.source and rate.per_usd else 1
    peak = max(peak_usd * per_usd, 0.05)
    unit = 10 ** floor(log10(peak / MOST_LINES))
    gap = next(unit * each for each in (1, 2, 5, 10) if unit * each * MOST_LINES >= peak)
    count, sign = int(-(-peak // gap)), "" if rate.source else "$"
    lines = [(100 - 100 * at / count, f"{sign}{at * gap:,.8g}") for at in range(count + 1)]
    return count * gap / per_usd, lines


def _points(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.2f},{100 - height:.2f}" for x, height in points)
