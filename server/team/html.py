"""The web view's documents, made from the local page's parts."""

from functools import cache
from typing import Any

from jinja2 import Environment
from starlette.responses import HTMLResponse

from ...reports.words import dollars, duration, tokens
from ...sinks.html.templating import environment
from .calls import Call


@cache
def _templates() -> Environment:
    return environment(dollars=dollars, duration=duration, tokens=tokens)


def page(call: Call | None, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    viewer = call and call.token and call.token.member
    template = _templates().get_template(f"team/{name}.html")
    return HTMLResponse(template.render(viewer=viewer, **values), status)


def notice(call: Call | None, title: str, words: str, status: int = 200) -> HTMLResponse:
    return page(call, "notice", status, heading=title, words=words)
