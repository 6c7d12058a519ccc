"""The web view: released totals, and a person's figures for those who may see them."""

from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter
from typing import Any, get_args

from msgspec.structs import replace
from starlette.responses import RedirectResponse, Response

from ...settings.team_wire import FIGURES
from . import boundaries, grants, people, totals
from .calls import Call
from .cells import summed
from .html import page
from .totals import Cut, Question

_figures = attrgetter(*FIGURES)


def home(call: Call) -> Response:
    if not call.credential.member:
        return RedirectResponse("/device", 303)
    asked = replace(call.query(Question), period="week")
    summary = _summary(asked, lambda by: totals.released(call, replace(asked, by=by)))
    waiting = [each for each in boundaries.approvals(call) if not each["decision"]]
    return page(call, "totals", waiting=waiting, **summary)


def members(call: Call) -> Response:
    return page(call, "people", members=people.members(call))


def person(call: Call) -> Response:
    asked, member = call.query(Question), grants.look_at(call)
    cells = totals.own_cells(call.db, member, asked)
    summary = _summary(asked, lambda by: totals.rows_of(cells, by, "week"))
    own = people.me(call) if member is call.me else None
    return page(call, "person", member=member, own=own, github=bool(call.site.github), **summary)


def answer(call: Call) -> Response:
    boundaries.decide(call, call.form(boundaries.Answer))
    return RedirectResponse("/", 303)


def _summary(asked: Question, rows_by: Callable[[Cut], list[Any]]) -> dict[str, Any]:
    rows = {by: rows_by(by) for by in get_args(Cut)}
    return {
        "asked": asked,
        "total": _added(rows["team"], lambda _: "all").get("all"),
        "weeks": _added(rows["team"], attrgetter("week")),
        "cuts": {by: _added(each, attrgetter("key")) for by, each in rows.items()},
    }


def _added(rows: list[Any], label: Callable[[Any], Any]) -> dict[Any, dict[str, Any]]:
    groups: dict[Any, list[Any]] = defaultdict(list)
    for row in rows:
        groups[label(row)].append(_figures(row))
    return {
        key: dict(zip(FIGURES, summed(group), strict=True), key=key)
        for key, group in groups.items()
    }
