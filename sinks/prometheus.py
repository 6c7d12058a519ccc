"""Gauges in Prometheus' text format, named by OpenTelemetry's rules for it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector

from ..settings.gauges import GAUGES, Point

SUFFIXES = {"%": "_percent", "s": "_seconds", "USD": "_USD"}


@dataclass(frozen=True)
class _Points(Collector):
    points: Sequence[Point]

    def collect(self) -> Iterator[Metric]:
        for name, gauge in GAUGES.items():
            family = Metric(series_name(name), gauge.description, "gauge")
            for each in self.points:
                if each.name == name:
                    family.add_sample(family.name, each.attributes, each.value)
            yield family


def series_name(name: str) -> str:
    return name.replace(".", "_") + SUFFIXES.get(GAUGES[name].unit, "")


def exposition(points: Sequence[Point]) -> bytes:
    return generate_latest(_Points(points))
