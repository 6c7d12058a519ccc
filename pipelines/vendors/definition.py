"""The format of a source's definition, `sources/<tag>.toml`. docs/adding-a-source.md is its manual.

An `Expression` is JMESPath, with the functions of `functions.py`. A `Template` is text in which
`${expression}` stands for its value.
"""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct, field

from ...settings import notes, places
from ...settings.files import write_file
from .names import file_of, tags

MAPPING_KEYS = ("let", "window", "balance", "spend", "count", "bucket", "plan", "blocked", "empty")

Expression = Annotated[str, "expression"]
Template = Annotated[str, "template"]
Evidence = Literal["vendor docs", "client citing the vendor", "client", "captures"]


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A misspelt key is an error."""


class Key(Part, frozen=True, kw_only=True):
    """A key or token: from the environment, from a harness, or typed into setup."""

    env: list[str] = []
    hosts: list[str] = []  # a harness's key is used only if it was found for one of these
    harness_ids: list[str] = []  # what opencode's auth.json calls this vendor
    admin: bool = False
    pattern: str = ""  # nothing else is sent; its named groups are `parts`
    expires: Expression = ""  # over `secret`; it is not sent in its last minute, or after
    hint: str = ""  # what to type, and where to get it


class Session(Part, frozen=True, kw_only=True):
    """A browser's sign-in, which is `secret` when pasted and `cookies` by name."""

    domains: list[str]
    cookies: list[str] = []  # globs of the names to keep, else all; a bare value is the first's
    env: list[str] = []
    hint: str = ""


class AppLogin(Part, frozen=True, kw_only=True):
    """Another app's sign-in. It is read only once granted, and never renewed."""

    app: str
    files: list[str] = []  # tried in order; `~` and `$VARIABLE` are expanded
    format: Literal["json", "text", "dotenv", "sqlite"] = "json"
    query: str = ""  # SQL for one value, which is decoded if it is JSON
    token: Expression = "@"
    expires: Expression = ""
    keychain: str = ""  # the macOS item that holds the same document


class Gateway(Part, frozen=True, kw_only=True):
    """A server at the user's own address, `root`. It gets no key until it is recognised."""

    hosts: list[str] = []  # recognised by name; the first is the default root
    health: str = ""  # a path, asked without the key
    match: Expression = ""  # over `reply` and `text`
    env: list[str] = []  # variables that name its address


class Scope(Part, frozen=True, kw_only=True):
    """An organisation or project that the user may name, as `scope`."""

    label: str
    env: list[str] = []


class Pages(Part, frozen=True, kw_only=True):
    """While `more` holds of the last page, `reply`, ask again with these added."""

    more: Expression
    query: dict[str, Template] = {}
    json: dict[str, Template] = {}
    most: int = 20  # a list that is cut short fails: half a sum is no sum


class Request(Part, frozen=True, kw_only=True):
    """One call. Later expressions see its answer as `name`: a list with `each` or `pages`."""

    name: str
    url: Template | list[Template] = []  # later ones are tried when one fails unrefused
    method: str = ""  # POST with a body, else GET
    headers: dict[str, Template] = {}
    query: dict[str, Template | list[Template]] = {}
    json: Any = None
    form: dict[str, Any] | None = None  # a table or list as a value is sent as JSON
    body: Template | None = None
    text: bool = False  # the answer is a page or other text, not JSON
    anonymous: bool = False  # sent without the credential
    under: str = ""  # the domain that a host taken from an answer must lie in
    run: list[str] = []  # a program and its fixed arguments, in place of `url`
    step: str = ""  # "module.function" in `steps/`, in place of the plain exchange
    args: dict[str, Any] = {}  # for the step
    when: Expression = ""
    each: Expression = ""  # one call for each item, `it`
    pages: Pages | None = None
    optional: bool | Literal["unless refused"] = False  # failing, its answer is null
    accept: list[int] = []  # statuses besides 200 that are answers
    refused: Expression = ""  # these see `reply`, its `text`, `status` and `headers`
    failed: Expression = ""
    signed_out: Expression = ""  # the key may be good, but the vendor wants a browser's session
    keep: Expression = ""  # what of these to take as the answer; all of `reply` by default


class Mapping(Part, frozen=True, kw_only=True):
    """Figures of one kind. One whose value is unknown is left out; of two alike the first wins."""

    each: Expression = ""  # a list, or one object, whose items are `it`
    when: Expression = ""
    name: Template = ""  # tells it from others of its kind and length


class Window(Mapping, frozen=True, kw_only=True):
    used: Expression  # percent
    length: Template = ""  # "5h", "30d", "PT720H" or seconds
    starts: Expression = ""  # gives the length, with `resets`
    resets: Expression = ""


class Amount(Mapping, frozen=True, kw_only=True):
    amount: Expression
    unit: Template = "USD"  # a currency's code, or a plural such as "points"
    limit: Expression = ""
    period: Template = ""  # what a spend covers, in words: "this month"
    resets: Expression = ""


class Bucket(Mapping, frozen=True, kw_only=True):
    """An organisation's tokens in a span of time. Never a turn: transcripts may hold the same."""

    starts: Expression
    ends: Expression
    model: Expression
    input_tokens: Expression
    output_tokens: Expression
    cache_read_tokens: Expression
    cache_write_tokens: Expression


class Source(Part, frozen=True, kw_only=True):
    tag: str  # the file's name
    provider: str  # as turns and plans name it
    label: str
    reads: str
    evidence: Evidence
    credit: str  # whose documents or code the facts come from
    interval_minutes: int = 15
    opt_in: bool = False  # its credential opens more than a model API, so the user must enable it
    served_by: str = ""  # the reader or hook that brings these figures; nothing is polled
    missing: str = ""  # the fact without which it, or a part of it, cannot be read

    key: Key | None = None
    session: Session | None = None
    app_login: AppLogin | None = None
    gateway: Gateway | None = None
    scope: Scope | None = None

    auth: dict[str, Template] | None = None  # headers; by default a session's cookies, else Bearer
    headers: dict[str, Template] = {}
    refused: Expression = ""  # for each request that has none of its own
    failed: Expression = ""
    regions: list[dict[str, str]] = field(default=[], name="region")  # tried until one has figures
    requests: list[Request] = field(default=[], name="request")
    maps_like: str = ""  # another source, whose keys from here on are the defaults for this one's
    let: dict[str, Expression] = {}  # named values, worked out in order after the requests

    windows: list[Window] = field(default=[], name="window")
    balances: list[Amount] = field(default=[], name="balance")
    spends: list[Amount] = field(default=[], name="spend")
    counts: list[Amount] = field(default=[], name="count")
    buckets: list[Bucket] = field(default=[], name="bucket")
    plan: Expression = ""
    blocked: Expression = ""
    empty: Expression = ""  # the vendor says there is nothing to report; else no figure is a fault

    @property
    def program(self) -> str | None:
        """The vendor's own command, if that is what is asked."""
        return next((request.run[0] for request in self.requests if request.run), None)

    @property
    def needs_credential(self) -> bool:
        return bool(self.key or self.session or self.app_login)

    @property
    def is_on_disk(self) -> bool:
        """Whether it only reads an app's files: no credential, host or program."""
        return not (self.needs_credential or any(each.url or each.run for each in self.requests))


@cache
def load(tag: str) -> Source:
    document = _document(tag)
    like = _document(document["maps_like"]) if "maps_like" in document else {}
    shared = {key: like[key] for key in MAPPING_KEYS if key in like}
    return msgspec.convert({"tag": tag, **shared, **document}, Source)


def _document(tag: str) -> dict[str, Any]:
    import tomllib  # most commands read the compiled copy

    return tomllib.loads(Path(file_of(tag)).read_text("utf-8"))


def sources() -> list[Source]:
    return [load(tag) for tag in tags()]


@cache
def compiled() -> list[Source]:
    """The same, from a copy in JSON, which is read in a tenth of the time that TOML takes."""
    version = notes.digest(*map(notes.version, [__file__, *map(file_of, tags())]))
    path = Path(places.data("vendors", "definitions.json"))
    with suppress(msgspec.DecodeError, KeyError):
        return msgspec.json.decode(notes.content(str(path)), type=dict[str, list[Source]])[version]
    if os.path.isdir(places.data()):  # to look at the sources is no reason to make it
        with suppress(OSError):
            write_file(path, msgspec.json.encode({version: sources()}))
    return sources()
