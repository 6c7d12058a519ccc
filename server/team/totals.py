"""Totals. A week is released once and never changed, and every view is read from releases."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import product
from types import GenericAlias
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta
from sqlalchemy import select
from sqlalchemy.orm import Session

from ...settings import clock
from ...settings.team_wire import FIGURES
from . import grants
from .calls import Body, Call, Text, malformed
from .cells import Cell, Share, cells_of, monday_of, summed
from .models import Device, Member, Org, Sheet, Team, Week, buckets

Cut = Literal["team", "repo", "kind"]
Period = Literal["day", "week"]
DAYS_TO_RELEASE = 7 + 3  # from its Monday: machines get three days to catch up
Row = msgspec.defstruct("Row", ["week", "day", "key", *FIGURES], gc=False)
ROWS: Any = msgspec.json.Decoder(GenericAlias(list, Row))


class Question(Body):
    by: Cut = "team"
    period: Period = "week"
    since: date | None = None
    until: date | None = None  # this day is included
    days: Annotated[int, Meta(ge=1, le=3650)] = 90
    team: Text = ""

    def span(self) -> tuple[date, date]:
        until = self.until or clock.now().date()
        since = self.since or date.fromordinal(max(1, until.toordinal() - self.days + 1))
        if since > until:
            raise malformed("`since` is after `until`")
        return since, until


def aggregates(call: Call) -> Any:
    asked = call.query(Question)
    return _answer(asked, released(call, asked)) | {"min_group_size": call.me.org.min_group_size}


def metrics(call: Call) -> Any:
    asked = call.query(Question)
    member = grants.look_at(call)
    rows = rows_of(own_cells(call.db, member, asked), asked.by, asked.period)
    return _answer(asked, rows) | {"member_id": member.id, "name": member.name}


def released(call: Call, asked: Question) -> list[Any]:
    """A row with no day is in every span that touches its week."""
    (since, until), org = asked.span(), call.me.org
    team_id = call.team(asked.team).id if asked.team else ""
    release_due(call.db, org)
    sheets = call.db.scalars(
        select(Sheet.rows)
        .filter_by(org_id=org.id, team_id=team_id, cut=asked.by, period=asked.period)
        .where(Sheet.monday.between(monday_of(since), until))
        .order_by(Sheet.monday)
    )
    first, last = since.isoformat(), until.isoformat()
    rows: list[Any] = [row for sheet in sheets for row in ROWS.decode(sheet)]
    return [row for row in rows if row.day is None or first <= row.day <= last]


def own_cells(db: Session, member: Member, asked: Question) -> list[Cell]:
    shares = _shares(db, Member.id == member.id, *asked.span())
    return [Cell(member.team.name, each.day, each.repo, each.kind, each.figures) for each in shares]


def release_due(db: Session, org: Org) -> None:
    today = clock.now().date()
    due = Week.monday.between(
        today - timedelta(org.retention_days), today - timedelta(DAYS_TO_RELEASE)
    )
    waiting = select(Week).filter_by(org_id=org.id, released_at=None).where(due)
    for week in db.scalars(waiting.order_by(Week.monday).with_for_update()).all():
        shares = _shares(db, Member.org_id == org.id, week.monday, week.monday + timedelta(6))
        people = _people(db, org) if shares else {}
        worked = (each for each in shares if any(each.figures))  # nobody idle fills a group
        shares = [each._replace(person=people[each.person]) for each in worked]
        # A week that shows nothing has given nothing away, so it can wait for more people.
        if cells := list(cells_of(shares, org.min_group_size)):
            week.released_at = clock.now()
            db.add_all(_sheets(db, week, cells))


def _people(db: Session, org: Org) -> dict[str, str]:
    """Each member's person: those joined by a chain of shared names and addresses are one.

    Every invite makes a member, for a second machine or a return too.
    """
    members = db.execute(select(Member.id, Member.name, Member.email).filter_by(org_id=org.id))
    first_name: dict[str, str] = {}  # given with each address
    same_as: dict[str, str] = {}  # from a name to another of that person's, or to itself

    def root(name: str) -> str:
        return name if same_as.setdefault(name, name) == name else root(same_as[name])

    names: dict[str, str] = {}
    for member_id, name, email in members:
        names[member_id] = name = name.strip().casefold()
        if email:
            same_as[root(name)] = root(first_name.setdefault(email, name))
    return {member_id: root(name) for member_id, name in names.items()}


def rows_of(cells: Iterable[Cell], by: Cut, period: Period) -> list[Any]:
    """For cells that know their day."""
    weeks: dict[date, list[Cell]] = defaultdict(list)
    for cell in cells:
        weeks[monday_of(cell.day or date.min)].append(cell)
    return [row for monday in sorted(weeks) for row in _week(monday, weeks[monday], by, period)]


def _week(monday: date, cells: list[Cell], by: Cut, period: Period) -> list[Any]:
    groups: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for cell in cells:
        day = str(cell.day or "") if period == "day" else ""
        groups[day, getattr(cell, by) or ""].append(cell.figures)
    return [
        Row(str(monday), day or None, key or None, *(round(each, 6) for each in summed(figures)))
        for (day, key), figures in sorted(groups.items())
    ]


def _sheets(db: Session, week: Week, cells: list[Cell]) -> Iterable[Sheet]:
    names = {each.id: each.name for each in db.scalars(select(Team).filter_by(org_id=week.org_id))}
    scopes: dict[str, list[Cell]] = defaultdict(list)
    for cell in cells:
        for scope in ("", cell.team):
            scopes[scope].append(cell._replace(team=names[cell.team]))
    for (scope, held), by, period in product(scopes.items(), get_args(Cut), get_args(Period)):
        rows = msgspec.json.encode(_week(week.monday, held, by, period))
        yield Sheet(
            org_id=week.org_id, monday=week.monday, team_id=scope, cut=by, period=period, rows=rows
        )


def _shares(db: Session, whose: Any, since: date, until: date) -> list[Share]:
    columns = (buckets.c[name] for name in ("day", "repo", "kind", *FIGURES))
    rows: Any = db.execute(
        select(Member.id, Member.team_id, *columns)
        .select_from(buckets.join(Device).join(Member))
        .where(whose, buckets.c.day.between(since, until))
    )
    return [
        Share(person, team, day, repo, kind, figures)
        for person, team, day, repo, kind, *figures in rows
    ]


def _answer(asked: Question, rows: list[Any]) -> dict[str, Any]:
    since, until = asked.span()
    return {"by": asked.by, "period": asked.period, "since": since, "until": until, "rows": rows}
