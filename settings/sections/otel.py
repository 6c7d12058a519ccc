"""What is pushed to an OpenTelemetry receiver, and where: the `otel` section."""

import re
from datetime import timedelta

from msgspec import Struct

from ..values import Checked, Span


class Endpoint(Checked):
    """Errors and `status` show it, so it may hold no password and no query."""

    allowed = "an OTLP/HTTP address such as http://localhost:4318, with any key in otel.headers"

    @staticmethod
    def tidy(text: str) -> str | None:
        fits = re.fullmatch(r"https?://[^\s@?#/][^\s@?#]*", text)
        return re.sub("(/v1/(metrics|logs))?/*$", "", text) if fits else None


class PushInterval(Span):
    allowed = "a second or more, such as 30s, 1m or 1h"


class Otel(Struct, frozen=True):
    enabled: bool = False
    endpoint: Endpoint | None = None
    headers: dict[str, str] = {}  # `config set` puts these in the secrets file
    interval: PushInterval = PushInterval("1m")
    service_name: str = "tokenops"
    metrics: bool = True
    events: bool = False
    redact: bool = True
    all_machines: bool = False

    @property
    def every(self) -> timedelta | None:
        """None while nothing is pushed."""
        wanted = self.enabled and self.endpoint and (self.metrics or self.events)
        return self.interval.timedelta if wanted else None
