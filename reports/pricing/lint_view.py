from collections.abc import Iterator

from rich.console import RenderableType

from ..views.parts import indented, table, title
from ..words import count
from .lint import Lint
from .parts import full_name


def view(result: Lint) -> Iterator[RenderableType]:
    found = count(len(result.anomalies), "anomaly", "anomalies") if result.anomalies else ""
    yield title(found or "No anomalies", f"{count(result.rows, 'row')} for {result.models} models")
    if result.anomalies:
        rows = table("Model", "Problem")
        for each in result.anomalies:
            rows.add_row(
                full_name(each) + (f" since {each.since}" if each.since else ""), each.problem
            )
        yield from ("", indented(rows))
