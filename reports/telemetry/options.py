"""The options of `otel`."""

from dataclasses import dataclass

from ...settings import clock
from ..plans.glance_options import recent


@dataclass(frozen=True, slots=True)
class OtelOptions:
    def window(self) -> clock.Window:
        return recent()
