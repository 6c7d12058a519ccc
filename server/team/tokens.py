"""Credentials: 256 random bits, shown once and stored as a hash."""

import secrets
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, delete, or_, select
from sqlalchemy.orm import Session, joinedload

from ...settings import clock
from .models import Token


class Kind(NamedTuple):
    prefix: str
    life: timedelta | None


KINDS = {
    "invite": Kind("tot_inv_", timedelta(days=7)),
    "device": Kind("tot_dev_", None),
    "link": Kind("tot_lnk_", timedelta(minutes=10)),
    "tie": Kind("tot_tie_", timedelta(minutes=10)),
    "session": Kind("tot_ses_", timedelta(hours=12)),
    "admin": Kind("tot_adm_", timedelta(days=30)),
}


class Issued(NamedTuple):
    text: str
    expires_at: datetime | None


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()


def issue(
    db: Session,
    kind: str,
    member_id: str | None,
    facts: dict[str, Any] | None = None,
    *,
    device_id: str | None = None,
    life: timedelta | None = None,
) -> Issued:
    life = life or KINDS[kind].life
    text = KINDS[kind].prefix + secrets.token_hex(32)
    expires_at = clock.now() + life if life else None
    owner = {"member_id": member_id, "device_id": device_id}
    db.add(Token(hash=digest(text), kind=kind, expires_at=expires_at, facts=facts or {}, **owner))
    return Issued(text, expires_at)


def find(db: Session, text: str) -> Token | None:
    return db.scalar(select(Token).where(_live(text)).options(joinedload(Token.member)))


def redeem(db: Session, kind: str, text: str) -> tuple[str | None, dict[str, Any]] | None:
    """Its member and facts. One statement finds and deletes it, so a race has one winner."""
    gone = delete(Token).where(_live(text), Token.kind == kind)
    row = db.execute(gone.returning(Token.member_id, Token.facts)).first()
    return (row.member_id, row.facts) if row else None


def revoke(db: Session, member_id: str, *kinds: str) -> None:
    db.execute(delete(Token).where(Token.member_id == member_id, Token.kind.in_(kinds)))


def _live(text: str) -> ColumnElement[bool]:
    unexpired = or_(Token.expires_at.is_(None), Token.expires_at > clock.now())
    return and_(Token.hash == digest(text), unexpired)
