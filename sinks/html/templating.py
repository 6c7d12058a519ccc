"""The templates and their stylesheet. Light enough for the daemon's front process."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ...reports.words import printable

FOLDER = Path(__file__).parent


@cache
def asset(name: str) -> str:
    return (FOLDER / name).read_text("utf-8")


# The stylesheet is inside every document, and a Content-Security-Policy allows it by its hash.
STYLE_SOURCE = f"'sha256-{b64encode(sha256(asset('style.css').encode()).digest()).decode()}'"


def environment(**helpers: Any) -> Environment:
    """Every value is escaped, and loses the characters that could reorder a line."""
    templates = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_shown,
    )
    helpers |= {"style": Markup(asset("style.css")), "style_source": STYLE_SOURCE}
    templates.globals.update(helpers)
    templates.filters["prose"] = _prose
    return templates


def _shown(value: Any) -> Any:
    if isinstance(value, float):  # a chart's coordinate; amounts arrive as words
        return f"{round(value, 2):g}"
    return printable(value) if type(value) is str else value


def _prose(text: str) -> Markup:
    """Reports put commands between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))
