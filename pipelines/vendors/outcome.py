"""What the engine is given, and what it gives back."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

State = Literal[
    "ok",
    "empty",  # the vendor says there is no plan or figure
    "refused",
    "signed_out",  # this account can be read only with a browser's session
    "rate_limited",
    "challenge",  # a bot check or another page, where data was asked for
    "unavailable",
    "unreadable",
    "too_large",
    "redirected",
    "not_installed",
    "unrecognised",  # the address is not this gateway, so it got no key
]
Kind = Literal["window", "balance", "spend", "count", "bucket", "nothing"]
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


@dataclass(frozen=True, slots=True)
class Credential:
    secret: str = field(default="", repr=False)  # a key, a token or a Cookie header
    origin: str = ""  # where it was found, in words
    base_url: str = field(default="", repr=False)  # a gateway's address
    scope: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # a browser's, replayed
    named: bool = False  # the user said that `base_url` is this gateway, so it is not asked


@dataclass(frozen=True, slots=True)
class Figure:
    kind: Kind
    name: str = ""
    used_percent: float | None = None
    window_minutes: int | None = None
    resets_at: datetime | None = None
    amount: float | None = None
    limit: float | None = None
    unit: str | None = None
    period: str | None = None
    starts_at: datetime | None = None  # of a bucket, as are the rest
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    state: State
    figures: list[Figure] = field(default_factory=list)
    detail: str = ""  # names a host and a path, never a query, a body or a credential
    retry_after: float | None = None  # seconds
    replies: dict[str, Any] = field(default_factory=dict, repr=False)  # by request; never stored
    plan: str | None = None
    blocked: bool = False


def secret_pieces(secret: str) -> list[str]:
    """It, and each cookie's value or each part of `ID:KEY`, as a reply might repeat them."""
    pieces = [secret.strip(), *re.findall(r"(?:^|[=:|])([^\s;=:|]+)(?![^\s;=:|]|=[^=;])", secret)]
    return [piece for piece in pieces if len(piece) > 5]


def gateway_root(url: str) -> str:
    """Without the API's path, and without a user or query, as it is asked, shown and stored."""
    bare = re.sub(r"(?<=://)[^/]*@|[?#].*", "", url)
    return re.sub(r"(?<!/)(/(v1|v1beta|openai|anthropic))*/*$", "", bare, count=1)


class Failure(Exception):
    """Ends a read, or an optional request, in a named state."""

    def __init__(self, state: State, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.state: State = state
        self.detail, self.retry_after = detail, retry_after
