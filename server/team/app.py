"""Apply the route table: who is calling, how often and with how much. One transaction a request."""

import logging
from collections.abc import Awaitable, Callable

import limits
import msgspec
from fastapi import FastAPI
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from ...settings.team_wire import API
from ...sinks.html.templating import STYLE_SOURCE
from ..bodies import whole_body
from . import tokens, uploads
from .calls import Call, Refusal, Site, at_least
from .html import notice
from .models import Token
from .routes import ROUTES, Route
from .sign_in import SESSION_COOKIE

log = logging.getLogger(__name__)
HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src {STYLE_SOURCE}; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def create_app(engine: Engine, site: Site) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    limiter = FixedWindowRateLimiter(MemoryStorage())

    def endpoint(route: Route) -> Callable[[Request], Awaitable[Response]]:
        rate = limits.parse(route.rate)

        def count(caller: str) -> None:
            if not limiter.hit(rate, route.method, route.path, caller):
                raise Refusal(429, "There were too many requests.", f"The limit is {rate}.")

        def answer(request: Request, content: bytes) -> Response:
            with Session(engine, expire_on_commit=False) as db:
                call = Call(site, db, request, content, _token(db, route, request))
                if call.token:
                    count(call.token.device_id or call.token.member_id or call.token.hash)
                    _check_role(route, call)
                elif route.credentials:
                    return RedirectResponse("/login", 303)
                result = route.answer(call)
                db.commit()
                return result if isinstance(result, Response) else _json(result)

        async def serve(request: Request) -> Response:
            try:
                if not route.credentials:
                    count(request.client.host if request.client else "")
                _check_origin(site, route, request)
                content = await _content(request, route.most_bytes)
                response = await run_in_threadpool(answer, request, content)
            except Refusal as refusal:
                response = _refused(request, refusal)
            except SQLAlchemyError as error:
                # A driver's message can quote the row, so only its kind is logged.
                log.error("the database failed: %s", type(getattr(error, "orig", error)).__name__)
                response = _refused(request, Refusal(503, "The database failed.", "Try again."))
            log.info("%s %s %d", route.method, route.path, response.status_code)
            response.headers.update(HEADERS)
            return response

        return serve

    def unknown(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 404
        response = _refused(request, Refusal(status, "There is no such route.", "Check the URL."))
        response.headers.update(HEADERS)
        return response

    for route in ROUTES:
        app.add_route(route.path, endpoint(route), [route.method])
    app.add_exception_handler(HTTPException, unknown)
    return app


def _token(db: Session, route: Route, request: Request) -> Token | None:
    if not route.credentials:
        return None
    if not route.path.startswith(API):
        token = tokens.find(db, request.cookies.get(SESSION_COOKIE, ""))
        return token if token and token.kind in route.credentials else None
    scheme, _, text = request.headers.get("authorization", "").partition(" ")
    token = tokens.find(db, text) if scheme.lower() == "bearer" else None
    if not token or token.kind not in ("device", "admin"):
        hint = "Join again with a new invite, or run `tokenops team admin login`."
        raise Refusal(401, "The credential is missing, revoked or expired.", hint)
    if token.kind not in route.credentials:
        hint = "`tokenops team join` gives a device's; `tokenops team admin login`, an admin's."
        raise Refusal(403, f"This needs the {route.credentials[0]} credential.", hint)
    return token


def _check_role(route: Route, call: Call) -> None:
    member = call.credential.member
    if member and route.method != "GET" and route.answer is not uploads.ingest:
        call.take_turn()
        call.db.refresh(member)  # their role may have changed while they waited
    if route.role and not (member and at_least(member, route.role)):
        raise Refusal(403, f"This needs the role {route.role}.", "Ask someone who has it.")


def _check_origin(site: Site, route: Route, request: Request) -> None:
    if route.method == "GET" or route.path.startswith(API):
        return
    # Under `no-referrer` a browser hides the origin even from us, and says this in its place.
    hidden = request.headers.get("origin") == "null"
    ours = hidden and request.headers.get("sec-fetch-site") == "same-origin"
    if not (ours or request.headers.get("origin") == site.url):
        raise Refusal(403, "The form came from another site.", f"Open {site.url} and try again.")


async def _content(request: Request, most: int) -> bytes:
    try:
        content = await whole_body(request, most)
    except ClientDisconnect:
        raise Refusal(400, "The request was cut short.", "Send it again.") from None
    if content is None:
        raise Refusal(413, "The request is too large.", f"The limit is {most:,} bytes.")
    return content


def _refused(request: Request, refusal: Refusal) -> Response:
    if not request.url.path.startswith(API):
        return notice(None, refusal.error, refusal.hint, refusal.status)
    code = {"code": refusal.code} if refusal.code else {}
    return _json({"error": refusal.error, "hint": refusal.hint, **code}, refusal.status)


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")
