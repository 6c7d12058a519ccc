"""Writes to the plan history: the user's bindings, and what clients report."""

from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl
from msgspec.structs import asdict, replace

from ..settings import clock, paths, spool
from ..settings.errors import UsageError
from ..settings.files import holding
from ..settings.plan_history import FILE, Binding, Span, holders, in_force
from ..settings.plans import BY_USE, provider_named
from ..settings.sign_ins import account_at, agent_folder
from ..settings.state_files import Moment, append_line, read_lines
from ..wiring.reported_plans import BASE_URLS, base_url
from .plans import client_roots, limits_of, stored_bindings, unstored_bindings

if TYPE_CHECKING:
    from .runner import Run

ROUTES_FILE = "route-history.jsonl"
TERMS = ("price", "currency", "spend_limit_usd", "limit_window", "rate_factor")


class Route(msgspec.Struct, frozen=True):
    """How a client's folder was signed in, and where it sent requests, from this time on."""

    harness: str
    folder: str
    account: str
    base_url: str | None
    since: Moment = msgspec.field(name="from")


def follow(run: "Run") -> None:
    """Stores what has changed, while the clients' files still say it."""
    with _one_writer():
        now = clock.now()
        _store_news(run["readings"], now)
        _store_routes(now)


def bind(line: Binding, readings: pl.LazyFrame) -> list[Binding]:
    """Adds a line of the user's, after the reports that it outranks. Returns the new history."""
    from ..settings.config import load_config
    from ..settings.edits import edit_config

    with _one_writer():
        history = _store_news(readings, line.recorded)
        line = _completed(line, history)
        if line.plan == BY_USE[0] and not _capped(line, readings):
            raise UsageError(
                f"{line.plan} has no window to run out of, only a spend limit. Give yours with "
                "--spend-limit DOLLARS, or run `tokenops vendor-usage setup claude-subscription`."
            )
        if not line.account:  # the config names the plan that holds now
            current = in_force([*history, line], line.provider, None, line.recorded)
            names = [each for each in load_config().plans if provider_named(each) == line.provider]
            changes: dict[Any, str | None] = {("plans", name): None for name in names}
            changes["plans", line.provider] = current and current.binding.plan
            edit_config(changes, actor=line.actor or "cli")
        _store(line, history)
    return [*history, line]


def _completed(line: Binding, history: list[Binding]) -> Binding:
    """Naming the plan in force again changes only the terms that are given."""
    line = replace(line, since=line.since or _start(line, history))
    span = in_force(history, line.provider, line.account, line.since or line.recorded)
    span = span or in_force(history, line.provider, line.account, line.recorded)
    if span and span.binding.plan == line.plan:
        kept = {name: getattr(span.binding, name) for name in TERMS if getattr(line, name) is None}
        line = replace(line, **kept)
    return line


def _capped(line: Binding, readings: pl.LazyFrame) -> bool:
    """Whether the user has given a spend limit, or the vendor has reported one."""
    if line.spend_limit_usd or limits_of(line.provider).spend_limit_usd:
        return True
    whose = {"provider": line.provider} | ({"account": line.account} if line.account else {})
    limit = pl.coalesce("limit_usd", "amount_limit")
    return not readings.filter(limit > 0, kind="spend", **whose).head(1).collect().is_empty()


def _start(line: Binding, history: list[Binding]) -> datetime | None:
    """Now, unless this is a first plan, or confirms the one that clients have reported."""
    accounts = {each.account for each in history if each.provider == line.provider}
    if not (accounts & {line.account, None} if line.account else accounts):
        return None
    spans = spans_now(line, history)
    confirms = all(span.binding.reported and span.binding.plan == line.plan for span in spans)
    return max(span.since for span in spans) if spans and confirms else line.recorded


def spans_now(line: Binding, history: list[Binding]) -> list[Span]:
    """What holds for each account that the line speaks of."""
    accounts = [account for provider, account in holders(history) if provider == line.provider]
    spoken_of = [line.account] if line.account else accounts
    found = (in_force(history, line.provider, each, line.recorded) for each in spoken_of)
    return [span for span in found if span]


def _one_writer() -> AbstractContextManager[None]:
    busy = "Another program is changing the plan history. Try again."
    return holding(paths.data_dir() / f".{FILE}.lock", busy)


def _store_news(readings: pl.LazyFrame, now: datetime) -> list[Binding]:
    history = stored_bindings()
    for line in unstored_bindings(history, readings, now):
        _store(line, history)
        history.append(line)
    return history


def _store(line: Binding, history: list[Binding]) -> None:
    """The audit trail first, so that no change is without its entry."""
    span = in_force(history, line.provider, line.account, line.since or line.recorded)
    given = asdict(line) | {"since": line.since and line.since.isoformat()}
    names = ("since", "account", "reported", *TERMS)
    detail = {name: given[name] for name in names if given[name] is not None}
    before, after = span and span.binding.plan, line.plan or None
    spool.record_event(
        "plan_change", line.provider, line.actor, before=before, after=after, **detail
    )
    append_line(FILE, line)


def _store_routes(now: datetime) -> None:
    last = {(each.harness, each.folder): each for each in read_lines(ROUTES_FILE, Route)}
    folders = {(name, agent_folder(root)) for name in BASE_URLS for root in client_roots(name)}
    for harness, folder in sorted(each for each in folders if Path(each[1]).is_dir()):
        # Settings that cannot be read are not settings that changed.
        with suppress(OSError, ValueError, TypeError, AttributeError, msgspec.DecodeError):
            url = base_url(harness, Path(folder))
            route = Route(harness, paths.tilde(folder), account_at(harness, folder), url, now)
            known = last.get((harness, route.folder))
            if not known or replace(known, since=now) != route:
                _store_route(route, known)


def _store_route(route: Route, known: Route | None) -> None:
    for name, kind in (("account", "sign_in_change"), ("base_url", "base_url_change")):
        if known and (before := getattr(known, name)) != (after := getattr(route, name)):
            spool.record_event(kind, route.folder, route.harness, before=before, after=after)
    append_line(ROUTES_FILE, route)
