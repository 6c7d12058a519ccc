"""The routes under /api/: a GET for each endpoint, a POST for each action, and two of their own."""

import logging
import math
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response

from ..reports.actions import ACTIONS, Action
from ..reports.endpoints import ENDPOINTS, Endpoint
from ..settings import clock
from ..settings.errors import TokenOpsError, UsageError
from .answers import Answers
from .guard import problem

REFRESH_GAP_SECONDS = 30
JSON = "application/json"
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
Handler = Callable[[Request], Awaitable[Response]]

router = APIRouter()


@router.get(
    "/api/spend/export",
    summary="Export spend as FOCUS CSV. Days are UTC, and the default is this month.",
    response_class=Response,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
async def export(
    request: Request, since: str | None = None, until: str | None = None, all_machines: bool = False
) -> Response:
    answers: Answers = request.app.state.answers
    made = await answers.read("sinks.export.export", "focus", since, until, all_machines)
    return Response(b"".join(made.pieces), headers=HEADERS, media_type="text/csv")


@router.post(
    "/api/sources/refresh",
    summary="Read every source now, in the background.",
    status_code=202,
    responses={429: {"description": f"It was asked for in the last {REFRESH_GAP_SECONDS} s."}},
)
async def refresh(request: Request, later: BackgroundTasks) -> Response:
    if (await request.body()) and await _body(request):
        raise UsageError("This takes no fields. Send {} or no body.")
    state, now = request.app.state, clock.stopwatch()
    if state.refreshed_at is not None and now < (due := state.refreshed_at + REFRESH_GAP_SECONDS):
        wait = math.ceil(due - now)
        return problem(429, "too_soon", f"Ask again in {wait} s.", {"Retry-After": str(wait)})
    state.refreshed_at = now
    later.add_task(_refresh, state.answers)
    return Response(b'{"status":"refreshing"}', 202, HEADERS, JSON)


async def _refresh(answers: Answers) -> None:
    try:
        await answers.refresh()
    except TokenOpsError as error:
        logging.getLogger("tokenops").warning("Could not refresh: %s", error)


def _reading(endpoint: Endpoint) -> Handler:
    async def read(request: Request) -> Response:
        answers: Answers = request.app.state.answers
        query = request.query_params
        given: dict[str, Any] = {
            name: query.getlist(name) if name in endpoint.lists else query[name] for name in query
        }
        values = endpoint.values(given | request.path_params, from_text=True)
        with endpoint.wording_errors():
            return Response(await answers.report(endpoint.command, values), 200, HEADERS, JSON)

    return read


def _changing(action: Action) -> Handler:
    async def change(request: Request) -> Response:
        answers: Answers = request.app.state.answers
        values = action.values(await _body(request))
        with action.wording_errors():
            done = await answers.write("reports.actions.perform", action.route, values, actor="api")
        return Response(done, 200, HEADERS, JSON)

    return change


async def _body(request: Request) -> dict[str, Any]:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
        raise HTTPException(415)  # a form is what another site's page could send
    try:
        return msgspec.json.decode(await request.body(), type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The body must be one JSON object. {error}.") from None


# Plain Starlette routes: FastAPI would build a model of each one's parameters at every start.
for _route, _endpoint in ENDPOINTS.items():
    router.add_route(f"/api/{_route}", _reading(_endpoint), ["GET"], include_in_schema=False)
for _route, _action in ACTIONS.items():
    router.add_route(f"/api/{_route}", _changing(_action), ["POST"], include_in_schema=False)
