"""The server's tables. Deleting a member or a device cascades to all that is theirs."""

import secrets
from datetime import UTC, date, datetime
from typing import Annotated, Any

import sqlalchemy as sql
from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from ...settings import clock
from ...settings.team_wire import FIGURES, Role

AMOUNTS = ("active_seconds", "cost_usd", "api_equivalent_usd")


class Utc(sql.TypeDecorator[datetime]):
    """SQLite keeps no zone, so neither database is given one."""

    impl = sql.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def _of(table: str, *, key: bool = False) -> Any:
    return mapped_column(
        ForeignKey(f"{table}.id", ondelete="CASCADE"), primary_key=key, index=not key
    )


Id = Annotated[str, mapped_column(primary_key=True, default=lambda: secrets.token_hex(8))]
Serial = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(default=clock.now)]


class Base(DeclarativeBase):
    type_annotation_map = {datetime: Utc, Role: sql.String, dict[str, Any]: sql.JSON}


class Org(Base):
    __tablename__ = "orgs"
    id: Mapped[Id]
    name: Mapped[str]
    min_group_size: Mapped[int] = mapped_column(default=3)
    retention_days: Mapped[int] = mapped_column(default=400)
    rules: Mapped[list[dict[str, Any]]] = mapped_column(sql.JSON, default=list)
    rules_version: Mapped[int] = mapped_column(sql.BigInteger, default=0)
    signing_key: Mapped[bytes] = mapped_column(default=lambda: secrets.token_bytes(32))


class Team(Base):
    __tablename__ = "teams"
    __table_args__ = (UniqueConstraint("org_id", "name"),)
    id: Mapped[Id]
    org_id: Mapped[str] = _of("orgs")
    name: Mapped[str]


class Member(Base):
    __tablename__ = "members"
    id: Mapped[Id]
    org_id: Mapped[str] = _of("orgs")
    team_id: Mapped[str] = _of("teams")
    name: Mapped[str]
    role: Mapped[Role]
    email: Mapped[str | None]
    github_id: Mapped[str | None] = mapped_column(unique=True)
    org: Mapped[Org] = relationship()
    team: Mapped[Team] = relationship()


class Device(Base):
    __tablename__ = "devices"
    id: Mapped[Id]
    member_id: Mapped[str] = _of("members")
    name: Mapped[str]
    uploaded_at: Mapped[datetime | None]
    left_at: Mapped[datetime | None]  # it left, and kept its history


class Token(Base):
    """Any credential, by the SHA-256 of its text. An invite belongs to whoever made it."""

    __tablename__ = "tokens"
    hash: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    member_id: Mapped[str | None] = _of("members")
    device_id: Mapped[str | None] = _of("devices")
    expires_at: Mapped[datetime | None]
    facts: Mapped[dict[str, Any]]
    member: Mapped[Member | None] = relationship()


class DeviceLink(Base):
    __tablename__ = "device_links"
    hash: Mapped[str] = mapped_column(primary_key=True)
    user_hash: Mapped[str] = mapped_column(unique=True)
    wish: Mapped[dict[str, Any]]
    expires_at: Mapped[datetime]
    polled: Mapped[float] = mapped_column(sql.Double, default=0)
    state: Mapped[str] = mapped_column(default="pending")
    member_id: Mapped[str | None] = _of("members")


class Grant(Base):
    __tablename__ = "grants"
    id: Mapped[Id]
    org_id: Mapped[str] = _of("orgs")
    grantee_id: Mapped[str] = _of("members")
    team_id: Mapped[str | None] = _of("teams")  # null for everyone
    reason: Mapped[str]
    granted_at: Mapped[Created]
    revoked_at: Mapped[datetime | None]
    grantee: Mapped[Member] = relationship()
    team: Mapped[Team | None] = relationship()


class View(Base):
    """Someone looked at a member's figures. It outlives the viewer's membership."""

    __tablename__ = "views"
    id: Mapped[Serial]
    member_id: Mapped[str] = _of("members")
    viewer: Mapped[str]
    at: Mapped[Created]


class Event(Base):
    __tablename__ = "audit"
    id: Mapped[Serial]
    org_id: Mapped[str] = _of("orgs")
    at: Mapped[Created]
    actor: Mapped[str]
    action: Mapped[str]
    subject: Mapped[str]
    detail: Mapped[str]


class Approval(Base):
    __tablename__ = "approvals"
    org_id: Mapped[str] = _of("orgs", key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    member_id: Mapped[str] = _of("members")
    role: Mapped[Role]
    request: Mapped[dict[str, Any]]
    asked_at: Mapped[Created]
    decision: Mapped[str | None]
    decided_by: Mapped[str | None]
    member: Mapped[Member] = relationship()


class Batch(Base):
    __tablename__ = "batches"
    device_id: Mapped[str] = _of("devices", key=True)
    id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[Created]


class DeviceDay(Base):
    __tablename__ = "device_days"
    device_id: Mapped[str] = _of("devices", key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    computed_at: Mapped[datetime]


class Week(Base):
    """A week with uploads. It outlives its figures, so that it is never released twice."""

    __tablename__ = "weeks"
    org_id: Mapped[str] = _of("orgs", key=True)
    monday: Mapped[date] = mapped_column(primary_key=True)
    released_at: Mapped[datetime | None]


class Sheet(Base):
    """One view of one released week, as the JSON of its rows."""

    __tablename__ = "sheets"
    org_id: Mapped[str] = _of("orgs", key=True)
    team_id: Mapped[str] = mapped_column(primary_key=True)  # empty for all teams
    cut: Mapped[str] = mapped_column(primary_key=True)
    period: Mapped[str] = mapped_column(primary_key=True)
    monday: Mapped[date] = mapped_column(primary_key=True)
    rows: Mapped[bytes]


buckets = sql.Table(
    "buckets",
    Base.metadata,
    sql.Column("device_id", ForeignKey("devices.id", ondelete="CASCADE"), primary_key=True),
    sql.Column("day", sql.Date, primary_key=True),
    sql.Column("repo", sql.String, primary_key=True),
    sql.Column("kind", sql.String, primary_key=True),
    *(
        sql.Column[Any](name, sql.Double if name in AMOUNTS else sql.BigInteger, nullable=False)
        for name in FIGURES
    ),
)
