"""Each gauge's points, under a line that says whether they are pushed."""

from collections.abc import Iterator

from rich.console import RenderableType

from ...settings.gauges import GAUGES, Point
from ..views.parts import note, table, title
from .otel import Metrics


def view(result: Metrics) -> Iterator[RenderableType]:
    yield title("OpenTelemetry", "pushing is " + ("on" if result.pushing else "off"))
    yield note(_state(result))
    yield ""
    rows = table("METRIC", "ATTRIBUTES", ">VALUE")
    rows.columns[0].no_wrap = True
    for name in GAUGES:
        points = [each for each in result.metrics if each.name == name]
        for at, each in enumerate(points):
            rows.add_row("" if at else name, ", ".join(each.attributes.values()), _value(each))
    yield rows


def _state(result: Metrics) -> str:
    if result.pushing or result.events:
        sent = " and ".join(["these"] * result.pushing + ["events"] * result.events)
        return f"The daemon sends {sent} to {result.endpoint} every {result.interval}."
    if not result.endpoint:
        return "To say where to: tokenops config set otel.endpoint http://localhost:4318"
    return (
        f"To turn it on: tokenops config set otel.{'metrics' if result.enabled else 'enabled'} true"
    )


def _value(point: Point) -> str:
    number = f"{point.value:,.2f}".removesuffix(".00")
    return f"{number} {point.unit}" if point.unit in ("%", "s", "USD") else number
