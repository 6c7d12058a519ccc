"""The local page. Its sections are rendered in the worker, and put together here."""

import asyncio
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from markupsafe import Markup

from ..reports.actions import ACTIONS
from ..settings.errors import TokenOpsError, UsageError
from ..sinks.html.templating import STYLE_SOURCE, asset, environment
from .answers import Answers
from .passes import COOKIE_SECONDS, PAGE

SPANS = (7, 30, 90)
WAIT_SECONDS = 1  # the page's script fetches the sections that take longer, `only` one at a time
ASSETS = {"page.js": "text/javascript", "icon.svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": f"default-src 'none'; style-src {STYLE_SOURCE}; script-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with none, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
}


class Section(NamedTuple):
    name: str  # of its macro in sinks/html/sections.html
    title: str
    spanned: bool = False  # whether it covers the days that the reader chose
    listed: bool = True  # False for one that shows only when it has something


SECTIONS = (
    Section("waiting", "Waiting on you", listed=False),
    Section("plans", "Plans"),
    Section("findings", "Findings"),
    Section("windows", "Windows"),
    Section("spend", "Spend", spanned=True),
    Section("waste", "Waste", spanned=True),
    Section("commits", "Commits", spanned=True),
    Section("coach", "Coach"),
)
# What a section's buttons may do: an action, and the one option that they give it.
BUTTONS = {"waiting": ("boundaries/decisions", "id"), "coach": ("coach", "preset")}
router = APIRouter(include_in_schema=False)
_templates = cache(environment)


@router.post("/api/dashboard/link")
async def new_link(request: Request) -> dict[str, str]:
    return {"path": request.app.state.passes.link()}


@router.get(PAGE)
async def page(request: Request, link: str = "", days: int = 30, only: str = "") -> Response:
    if not (cookie := request.app.state.passes.trade(link)):
        return await _drawn(request, days, only) if admitted(request) else locked()
    onward = RedirectResponse(PAGE, 303, HEADERS)
    secure = request.url.scheme == "https"
    how: dict[str, Any] = {"path": PAGE, "secure": secure, "httponly": True, "samesite": "strict"}
    onward.set_cookie(_cookie_name(request), cookie, COOKIE_SECONDS, **how)
    return onward


@router.post(PAGE + "/press/{section}")
async def press(request: Request, section: str, value: str = "") -> Response:
    """It may do what the API may, and no more: whoever has the token can get a link."""
    if not admitted(request):
        return locked()
    if section not in BUTTONS:
        raise HTTPException(404)
    route, option = BUTTONS[section]
    try:
        values = ACTIONS[route].values({option: value})
        await request.app.state.answers.write("reports.actions.perform", route, values, actor="api")
    except TokenOpsError as error:
        return _html("notice.html", 409, title="Nothing was changed", cause=str(error), back=PAGE)
    return RedirectResponse(f"{PAGE}#{section}", 303, HEADERS)


@router.get(PAGE + "/assets/{name}")
async def page_asset(request: Request, name: str) -> Response:
    if not admitted(request):
        return locked()
    if name not in ASSETS:
        raise HTTPException(404)
    return Response(asset(name), headers=HEADERS, media_type=ASSETS[name])


def admitted(request: Request) -> bool:
    return request.app.state.passes.admits(request.cookies.get(_cookie_name(request), ""))


def locked() -> Response:
    cause = "A link works once, for two minutes. Run `tokenops dashboard` to get one."
    return _html("notice.html", 401, title="This page needs a new link", cause=cause, back=None)


def _cookie_name(request: Request) -> str:
    """Cookies take no account of ports, and a demo may run beside the daemon."""
    return f"tokenops-{request.url.port}"


async def _drawn(request: Request, days: int, only: str) -> Response:
    if days not in SPANS:
        raise UsageError(f"days is {days}. Give one of: {', '.join(map(str, SPANS))}.")
    state = request.app.state
    bodies: dict[str, Markup] = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(None if only else WAIT_SECONDS):
            for each in SECTIONS:
                if only in ("", each.name):
                    bodies[each.name] = await _body(state.answers, each, days)
    shown = {"sections": SECTIONS, "bodies": bodies, "spans": SPANS, "days": days}
    return _html("page.html", 200, held=state.held, demo=state.demo, **shown)


async def _body(answers: Answers, section: Section, days: int) -> Markup:
    span = days if section.spanned else 1
    try:
        body = await answers.read("sinks.html.render.section", section.name, span)
    except (TokenOpsError, RuntimeError) as error:  # one section's fault leaves the others up
        return Markup(_templates().get_template("failed.html").render(cause=str(error)))
    return Markup(body)


def _html(template: str, status: int, **values: Any) -> Response:
    return HTMLResponse(_templates().get_template(template).render(values), status, HEADERS)
