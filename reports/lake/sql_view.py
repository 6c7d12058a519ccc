"""A query's first rows: a table if one fits, else a block for each row."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult

from ..views.parts import note, table
from ..words import count
from .sql import Sql

MOST_BLOCKS = 10
NARROWEST_FOLD = 20
GAP = 2


def view(result: Sql) -> Iterator[RenderableType]:
    yield _Fitted(result)


@dataclass(frozen=True, slots=True)
class _Fitted:
    result: Sql

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        names, rows = self.result.columns, self.result.preview
        columns = [[row[place] for row in rows] for place in range(len(names))]
        needed = sum(map(_least_width, names, columns)) + GAP * (len(names) - 1)
        if needed <= options.max_width:
            yield _table(names, columns)
        else:
            rows = rows[:MOST_BLOCKS]
            yield from (_block(number, names, row) for number, row in enumerate(rows, 1))
        total = count(self.result.rows.count, "row")
        if len(rows) < self.result.rows.count:
            total = f"The first {len(rows)} of {total}. --csv and --json give them all."
        yield note(total)


def _table(names: list[str], columns: list[list[object]]) -> RenderableType:
    shown = table(*(">" if _is_figures(values) else "" for values in columns))
    for column, name in zip(shown.columns, names, strict=True):
        column.header = name
    for row in zip(*columns, strict=True):
        shown.add_row(*map(_text, row))
    return shown


def _block(number: int, names: list[str], row: list[object]) -> RenderableType:
    shown = table(f"row {number}", "")
    for name, value in zip(names, row, strict=True):
        shown.add_row(f"  {name}", _text(value))
    return shown


def _is_figures(values: list[object]) -> bool:
    return any(isinstance(value, (int, float)) for value in values)


def _least_width(name: str, values: list[object]) -> int:
    widest = max(map(cell_len, (name, *map(_text, values))))
    return widest if _is_figures(values) else min(widest, NARROWEST_FOLD)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"  # without the noise that adding floats leaves
    return "NULL" if value is None else str(value)
