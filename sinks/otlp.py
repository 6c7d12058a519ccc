"""Gauges and log records over OTLP/HTTP.

The SDK encodes them and httpx sends them. The SDK's own exporter holds a thread for as long as
a receiver keeps talking, and does not say why it failed.
"""

import asyncio
import platform
from collections.abc import Iterable, Sequence

import httpx
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.metrics_encoder import encode_metrics
from opentelemetry.logs import LogRecord, SeverityNumber
from opentelemetry.sdk.logs import ReadableLogRecord
from opentelemetry.sdk.metrics import export as sdk
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from ..settings import epoch, notes, places
from ..settings.errors import TokenOpsError
from ..settings.gauges import GAUGES, Point, Record
from ..settings.secret_store import secrets_under
from ..settings.sections.otel import Otel

SECONDS = 10
SCOPE = InstrumentationScope("tokenops")


def metrics_body(points: Sequence[Point], otel: Otel) -> bytes:
    now = epoch.stamp()  # a receiver refuses samples that are far from its own time
    metrics: list[sdk.Metric] = []
    for name, gauge in GAUGES.items():
        named = (each for each in points if each.name == name)
        data = [sdk.NumberDataPoint(each.attributes, 0, now, float(each.value)) for each in named]
        if data:
            metrics.append(sdk.Metric(name, gauge.description, gauge.unit, sdk.Gauge(data)))
    scoped = sdk.ResourceMetrics(_resource(otel), [sdk.ScopeMetrics(SCOPE, metrics, "")], "")
    return encode_metrics(sdk.MetricsData([scoped])).SerializeToString()


def logs_body(records: Iterable[Record], otel: Otel) -> bytes:
    resource = _resource(otel)
    logs = (
        LogRecord(
            timestamp=each.time_ms * 1_000_000,
            severity_number=SeverityNumber.INFO,
            event_name=each.name,
            body=each.name,
            attributes={"log.record.uid": each.id, **each.attributes},
        )
        for each in records
    )
    return encode_logs(
        [ReadableLogRecord(log, resource, SCOPE) for log in logs]
    ).SerializeToString()


async def send(signal: str, body: bytes, otel: Otel) -> None:
    """One try, which follows no redirect and reads no reply. The next push has newer figures."""
    url = f"{otel.endpoint}/v1/{signal}"
    client = await asyncio.to_thread(_client, otel)  # it reads the certificates and the secrets
    try:
        async with (
            client,
            asyncio.timeout(SECONDS),
            client.stream("POST", url, content=body) as reply,
        ):
            if reply.is_success:
                return
            cause = f"answered {reply.status_code}"
    except TimeoutError:
        cause = f"did not answer in {SECONDS} seconds"
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text may quote a header
        cause = f"could not be reached ({type(error).__name__})"
    raise TokenOpsError(f"{url} {cause}. Check the receiver, otel.endpoint and otel.headers.")


def _client(otel: Otel) -> httpx.AsyncClient:
    headers = {name.lower(): value for name, value in otel.headers.items()}
    headers |= secrets_under("otel.headers") | {"content-type": "application/x-protobuf"}
    encoded = {name.encode(): value.strip().encode() for name, value in headers.items()}
    return httpx.AsyncClient(headers=encoded, timeout=None)


def _resource(otel: Otel) -> Resource:
    """OTEL_RESOURCE_ATTRIBUTES adds to it. The SDK's instance id would be new at each start."""
    instance = notes.digest(platform.node(), places.home())[:12]
    return Resource.create({"service.name": otel.service_name, "service.instance.id": instance})
