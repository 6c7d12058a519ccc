"""What a machine and a team server say to each other. Both sides use these types.

An upload has no field for free text, so nothing a person or an agent wrote can travel in it.
"""

import json
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

API = "/api/v1"
MAX_BYTES = 1 << 20
MAX_BUCKETS = 5_000
MAX_DAYS = 62

Role = Literal["member", "lead", "admin", "owner"]
Kind = Literal["unknown", "lookup", "research", "edit", "deep"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do what those before it may
KINDS: tuple[Kind, ...] = get_args(Kind)

REPO_PART = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
REPO = f"{REPO_PART}(/{REPO_PART})?"  # `none` outside git, `hidden` by choice
VERSION = "[A-Za-z0-9][A-Za-z0-9.+_-]{0,39}"
UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"

# The ceilings keep any sum of them inside 64 bits.
Count = Annotated[int, Meta(ge=0, le=10**12)]
Amount = Annotated[float, Meta(ge=0, le=10**12)]


class Bucket(Struct, frozen=True, forbid_unknown_fields=True):
    """One machine's sums for a UTC day, a repository and a kind of work."""

    day: date
    repo: Annotated[str, Meta(pattern=rf"\A{REPO}\Z")]
    kind: Kind
    sessions: Count = 0
    instructions: Count = 0
    turns: Count = 0
    tool_calls: Count = 0
    active_seconds: Amount = 0.0
    first_try: Count = 0
    reworked: Count = 0
    interrupted: Count = 0
    escalated: Count = 0
    rejected: Count = 0
    tokens: Count = 0
    cost_usd: Amount = 0.0
    api_equivalent_usd: Amount = 0.0
    unpriced_turns: Count = 0

    def __post_init__(self) -> None:
        outcomes = self.first_try, self.reworked, self.interrupted, self.escalated, self.rejected
        if max(outcomes) > self.instructions:
            raise ValueError("an outcome is counted more often than there are instructions")


FIGURES = Bucket.__struct_fields__[3:]


class Upload(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """Each of `days` replaces all that the server holds of that day from this machine."""

    schema: Literal[1]
    batch_id: Annotated[str, Meta(pattern=rf"\A{UUID}\Z")]
    computed_at: Annotated[datetime, Meta(tz=True)]
    client_version: Annotated[str, Meta(pattern=rf"\A{VERSION}\Z")] | None = None
    days: Annotated[list[date], Meta(min_length=1, max_length=MAX_DAYS)]
    buckets: Annotated[list[Bucket], Meta(max_length=MAX_BUCKETS)]

    def __post_init__(self) -> None:
        days = set(self.days)
        if len(days) < len(self.days):
            raise ValueError("a day is listed twice")
        if not days.issuperset(each.day for each in self.buckets):
            raise ValueError("a bucket's day is not one of `days`")
        if len({(each.day, each.repo, each.kind) for each in self.buckets}) < len(self.buckets):
            raise ValueError("two buckets have the same day, repo and kind")


class Receipt(Struct, frozen=True, omit_defaults=True):
    accepted: int  # buckets stored
    duplicate: bool = False  # this batch was stored before
    stale: list[date] = []  # days of which the server holds a later computation


class SignedRules(Struct, frozen=True):
    """An organisation's boundaries, each with the keys of one in the config."""

    rules: list[dict[str, Any]]
    version: int  # grows with each change, so that an earlier set cannot be played again
    signature: str  # base64 of Ed25519 over `canonical(rules, version)`
    public_key: str  # base64 of the raw 32 bytes


def canonical(rules: list[dict[str, Any]], version: int) -> bytes:
    return json.dumps([version, rules], sort_keys=True, separators=(",", ":")).encode()
