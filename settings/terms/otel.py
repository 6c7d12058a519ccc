"""What is exported."""

from ..gauges import GAUGES
from .base import Term

TERMS = (
    Term(
        name="metric",
        aliases=("attributes", "value", "gauge", "otel", *GAUGES),
        area="otel",
        short="One figure that the daemon pushes over OTLP and serves at /metrics.",
        what="A gauge: a name, the attributes that tell its series apart, and a value now.",
        how="Each is taken from the report that prints it: glance, spend, dx or spend --by commit.",
        read="A figure that is unknown is left out, so a missing series is not a zero.",
        where=("otel",),
    ),
)
