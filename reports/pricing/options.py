"""The options of `pricing show` and `pricing diff`."""

from dataclasses import dataclass
from typing import Annotated

SELECTORS = "latest, baseline or an RFC 3339 time"


@dataclass(frozen=True, slots=True)
class PricingShowOptions:
    model: Annotated[str | None, "Only this model, in any spelling, or a pattern with *."] = None
    provider: Annotated[str | None, "Only this maker's models."] = None
    snapshot: Annotated[str, f"Which rates: {SELECTORS}."] = "latest"


@dataclass(frozen=True, slots=True)
class PricingDiffOptions:
    from_: Annotated[str, f"The earlier rates: {SELECTORS}."] = "baseline"
    to: Annotated[str, "The later rates."] = "latest"
