"""The HTTP server's application: its routers, behind one guard."""

import logging
from collections.abc import Callable

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..reports.payload import without_paths
from ..settings.errors import Refused, TokenOpsError, UsageError
from . import api, openapi, otel, page, probes
from .answers import Answers
from .guard import Guard, problem
from .passes import Passes

ROUTERS: list[APIRouter] = [probes.router, api.router, openapi.router, page.router, otel.router]
FAILURES = {UsageError: (400, "bad_request"), Refused: (403, "terminal_only")}


def create_app(answers: Answers, *, token: str, ready: Callable[[], bool]) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.answers, app.state.ready, app.state.refreshed_at = answers, ready, None
    app.state.passes = Passes(token)
    app.state.held = app.state.demo = False  # `dashboard` sets these on a server of its own
    for router in ROUTERS:
        app.include_router(router)
    for kind in (TokenOpsError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _failed)
    app.add_middleware(Guard, token=token)
    return app


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code = error.detail.lower().replace(" ", "_")
        hint = "/api/openapi.json lists the routes and what they take."
        return problem(error.status_code, code, hint, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        wrong = error.errors()[0]
        return problem(400, "bad_request", f"{wrong['loc'][-1]}: {wrong['msg']}.")
    if isinstance(error, OSError):
        logging.getLogger("tokenops").warning("%s failed: %s", request.url.path, error)
    found = (failure for kind, failure in FAILURES.items() if isinstance(error, kind))
    return problem(*next(found, (409, "failed")), without_paths(str(error)))
