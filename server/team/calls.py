"""What a route's function is given, and how it refuses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.requests import Request

from ...settings.team_wire import ROLES, Role
from .models import Event, Grant, Member, Org, Team, Token

T = TypeVar("T")
Owned = TypeVar("Owned", Member, Grant)

# No control character, nor one that could reorder a line in someone's terminal.
ONE_LINE = r"\A[^\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]*\Z"
Text = Annotated[str, Meta(max_length=300, pattern=ONE_LINE)]
Name = Annotated[str, Meta(max_length=100, pattern=rf"(?=\S){ONE_LINE}")]


class Body(Struct, forbid_unknown_fields=True):
    """What a request may hold."""


class Refusal(Exception):
    def __init__(self, status: int, error: str, hint: str, code: str | None = None) -> None:
        self.status, self.error, self.hint, self.code = status, error, hint, code


@dataclass(frozen=True, slots=True)
class GitHub:
    client_id: str
    client_secret: str = field(repr=False)
    url: str


@dataclass(frozen=True, slots=True)
class Site:
    """What the operator chose."""

    url: str
    github: GitHub | None = None
    allow_signup: bool = False


@dataclass(frozen=True, slots=True)
class Call:
    site: Site
    db: Session
    request: Request
    content: bytes
    token: Token | None

    @property
    def credential(self) -> Token:
        assert self.token, "the route table lets no stranger this far"
        return self.token

    @property
    def me(self) -> Member:
        assert self.credential.member, "the route table lets only members this far"
        return self.credential.member

    @property
    def id(self) -> str:
        return _checked({"id": self.request.path_params["id"]}, dict[str, Name])["id"]

    def body(self, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(self.content or b"{}", type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise malformed(error) from None

    def query(self, kind: type[T]) -> T:
        return _checked(dict(parse_qsl(self.request.url.query)), kind)

    def form(self, kind: type[T]) -> T:
        return _checked(dict(parse_qsl(self.content.decode(errors="replace"))), kind)

    def named(self, table: type[Owned]) -> Owned:
        """The row that the path names. Another organisation's is as absent as a made-up one."""
        row = self.db.get(table, self.id)
        if not row or row.org_id != self.me.org_id:
            raise missing(table.__name__.lower())
        return row

    def team(self, name_or_id: str) -> Team:
        named = (Team.id == name_or_id) | (Team.name == name_or_id)
        if team := self.db.scalar(select(Team).where(Team.org_id == self.me.org_id, named)):
            return team
        raise missing("team")

    def take_turn(self) -> None:
        """Changes to one organisation run one at a time, each seeing the last one's result."""
        lock = select(Org.id).where(Org.id == self.me.org_id).with_for_update(key_share=True)
        self.db.execute(lock)

    def audit(self, action: str, subject: str, detail: str = "") -> None:
        audit(self.db, self.me, action, subject, detail)


def audit(db: Session, actor: Member, action: str, subject: str, detail: str = "") -> None:
    entry = {"action": action, "subject": subject, "detail": detail}
    db.add(Event(org_id=actor.org_id, actor=actor.name, **entry))


def at_least(member: Member, role: Role) -> bool:
    return ROLES.index(member.role) >= ROLES.index(role)


def missing(noun: str) -> Refusal:
    return Refusal(404, f"Your organisation has no such {noun}.", "Check its name or id.")


def malformed(cause: object) -> Refusal:
    return Refusal(400, f"The request is not valid: {str(cause)[:300]}.", "Correct it and retry.")


def _checked(fields: Mapping[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise malformed(error) from None
