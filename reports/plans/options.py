"""The options of `plan list`, `plan history` and `plan catalog`."""

from dataclasses import dataclass
from typing import Annotated

from ...settings import clock


@dataclass(frozen=True, slots=True)
class PlanOptions:
    provider: Annotated[str | None, "Only this provider, such as anthropic."] = None

    def window(self) -> clock.Window:
        """All time, since a client may have named its plan at any."""
        from ...settings.periods import EPOCH

        return clock.Window(EPOCH, clock.now())

    def wants(self, provider: str | None) -> bool:
        from ...settings.plans import provider_named

        return self.provider is None or provider in (provider_named(self.provider), None)


@dataclass(frozen=True, slots=True)
class CatalogOptions(PlanOptions):
    on: Annotated[str | None, "The plans of this date, such as 2026-10-01. Default: today."] = None
