"""The push to an OpenTelemetry receiver, and /metrics, from the same figures."""

import asyncio
import math
from datetime import timedelta
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Request, Response

from ..guards.boundaries import crossing
from ..settings import clock, notes, places
from ..settings.config import load_config
from ..settings.errors import TokenOpsError
from ..settings.gauges import Point, Record
from ..settings.sections.otel import Otel
from .answers import Answers
from .worker import loaded

COMMIT_SECONDS = 1800
LOOK_BACK = timedelta(hours=1)  # a row may reach the lake this long after its time
MOST_RECORDS = 2000  # in one request
router = APIRouter()
# Commits are slow to place, so their points are kept longer than other answers.
_commits = WeakKeyDictionary[Answers, tuple[float, list[Point]]]()


@router.get("/metrics", include_in_schema=False)
async def metrics(request: Request) -> Response:
    prometheus = await loaded("sinks.prometheus")
    text = prometheus.exposition(await points(request.app.state.answers))
    return Response(text, media_type="text/plain; version=0.0.4")


async def points(answers: Answers) -> list[Point]:
    made_at, placed = _commits.get(answers, (-math.inf, []))
    if clock.stopwatch() - made_at > COMMIT_SECONDS:
        placed = await answers.read("reports.telemetry.otel.commit_points")
        _commits[answers] = clock.stopwatch(), placed
    return [*await answers.read("reports.telemetry.otel.quick_points"), *placed]


async def push(answers: Answers) -> None:
    """Nothing is queued: gauges are made afresh each time, and records wait in the lake."""
    otel = (await asyncio.to_thread(load_config)).otel
    otlp = await loaded("sinks.otlp")
    snapshot = await answers.read("pipelines.snapshot.write_snapshot")
    if refusal := (await asyncio.to_thread(crossing.check, snapshot, "share", "otel")).refusal:
        if otel.events:  # what was held back must not leave later
            held, _ = await _records(answers, otel)
            await _mark_sent({each.id for each in held})
        raise TokenOpsError(refusal)
    if otel.metrics:
        body = await asyncio.to_thread(otlp.metrics_body, await points(answers), otel)
        await otlp.send("metrics", body, otel)
    if otel.events:
        recent, sent = await _records(answers, otel)
        news = [each for each in recent if each.id not in sent]
        for start in range(0, len(news), MOST_RECORDS):
            batch = news[start : start + MOST_RECORDS]
            await otlp.send("logs", await asyncio.to_thread(otlp.logs_body, batch, otel), otel)
            sent.update(each.id for each in batch)
            await _mark_sent(sent)


async def _records(answers: Answers, otel: Otel) -> tuple[list[Record], set[str]]:
    """The recent rows, and the ids of those among them that are dealt with."""
    span = LOOK_BACK + (otel.every or timedelta())
    recent = await answers.read("reports.telemetry.otel.records", span, otel.redact)
    sent = (await asyncio.to_thread(notes.read, _sent_file())).get("ids", ())
    return recent, {each.id for each in recent}.intersection(sent)


async def _mark_sent(ids: set[str]) -> None:
    await asyncio.to_thread(notes.write, _sent_file(), {"ids": list(ids)}, keep=8)


def _sent_file() -> str:
    return places.data("otel", "sent.json")
