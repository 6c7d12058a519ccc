"""Ask every source that is due, all at once, and spool what is new."""

import asyncio
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from ...settings import clock
from ...settings.errors import TokenOpsError
from . import polls
from .access import Access
from .choices import choices
from .credentials import in_use
from .outcome import Outcome
from .polls import ABSENT, ANSWERED, EXPIRED, Poll

if TYPE_CHECKING:
    import httpx

CLAIM = timedelta(minutes=5)  # outlasts a read, so that no other process asks meanwhile
RATE_LIMIT_FLOOR = timedelta(minutes=10)
LONGEST_BACK_OFF = timedelta(hours=6)
LONGEST_HOLD = timedelta(days=1)
HELPER_SECONDS = 20


def anything_due() -> bool:
    known, now = polls.load(), clock.now()
    return any(_is_due(access, known.get(access.id), now) for access in in_use())


def poll_due() -> int:
    return poll(in_use())


def poll(accesses: Sequence[Access]) -> int:
    """Returns how many were asked."""
    if not accesses:
        return 0
    with polls.editing() as known:
        now = clock.now()
        due = [access for access in accesses if _is_due(access, known.get(access.id), now)]
        for access in due:
            known[access.id] = entry = _entry(access, known.get(access.id), now)
            entry.next_at = now + CLAIM
        for gone in known.keys() - {access.id for access in accesses}:
            # Another process may have a variable that this one lacks.
            if known[gone].next_at + LONGEST_HOLD < now or not choices(known[gone].tag).on:
                del known[gone]
    record(list(zip(due, ask(due), strict=True)))
    return len(due)


def ask(accesses: Sequence[Access], since: datetime | None = None) -> list[Outcome]:
    return asyncio.run(_ask_all(accesses, since)) if accesses else []


def record(answers: Sequence[tuple[Access, Outcome]]) -> None:
    from .rows import spool_news

    with polls.editing() as known:
        now = clock.now()
        for access, outcome in answers:
            known[access.id] = entry = _entry(access, known.get(access.id), now)
            if outcome.state == "unrecognised" and entry.good_at:  # it was this gateway before
                outcome = replace(outcome, state="unavailable")
            entry.state = EXPIRED if access.lapsed else outcome.state
            entry.detail = outcome.detail
            entry.failures = 0 if outcome.state in ANSWERED else entry.failures + 1
            entry.next_at = now + _pause(access, outcome, entry)
            if outcome.state in ANSWERED:
                entry.good_at = now
                entry.figures = [each for each in outcome.figures if each.kind != "bucket"]
                spool_news(access.source, outcome, entry)


def ask_now(access: Access, since: datetime | None = None) -> Outcome:
    """For a person's command, which waits for no interval but heeds a vendor's wish for a pause."""
    last = polls.load().get(access.id)
    if last and last.state == "rate_limited" and last.next_at > clock.now():
        raise TokenOpsError(
            f"{access.source.label} asked for a pause. Try again after {last.next_at:%H:%M} UTC."
        )
    [outcome] = ask([access], since)
    if outcome.state == "rate_limited":
        record([(access, outcome)])
    return outcome


def answer_now(access: Access, since: datetime | None = None) -> Outcome:
    """The same, but a failure ends the command."""
    outcome = ask_now(access, since)
    if outcome.state not in ANSWERED:
        state, detail = outcome.state.replace("_", " "), outcome.detail.rstrip(".")
        raise TokenOpsError(
            f"{access.source.label} was not read ({state}): {detail}. Nothing was saved."
        )
    return outcome


def new_client() -> "httpx.AsyncClient":
    import httpx

    direct = {"http://": None}  # such a gateway is nearby, and a proxy could read its key
    try:
        return httpx.AsyncClient(limits=httpx.Limits(max_connections=None), mounts=direct)
    except (ImportError, ValueError, OSError, httpx.InvalidURL):  # its text may hold a password
        raise TokenOpsError(
            "Cannot use the proxy or the certificates that the environment names. "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
        ) from None


async def _ask_all(accesses: Sequence[Access], since: datetime | None) -> list[Outcome]:
    from . import engine

    async def one(access: Access) -> Outcome:
        credential = access.credential
        if access.lapsed:
            return Outcome("refused", detail=access.lapsed)
        if access.helper:
            if not (secret := await asyncio.to_thread(_printed, access.helper)):
                return Outcome("refused", detail=f"{credential.origin} gave no key")
            credential = replace(credential, secret=secret)
        try:
            return await engine.read(access.source, credential, client, since)
        except Exception as error:  # it must not cost the other readings, and may quote a key
            return Outcome("unreadable", detail=f"its reader failed: {type(error).__name__}")

    async with new_client() as client:
        return await asyncio.gather(*map(one, accesses))


def _printed(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=HELPER_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def _is_due(access: Access, last: Poll | None, now: datetime) -> bool:
    if not last or last.asked_at > now + CLAIM:  # the clock was set back
        return True
    changed = (
        last.credential != access.fingerprint or last.every_seconds != access.every.total_seconds()
    )
    return last.next_at <= now or (changed and last.state != "rate_limited")


def _entry(access: Access, last: Poll | None, now: datetime) -> Poll:
    """Nothing carries over from another account."""
    source, account, every = access.source, access.account, access.every.total_seconds()
    if not last or last.account != account:
        return Poll(source.tag, source.label, access.fingerprint, account, every, now, now)
    last.credential, last.every_seconds, last.asked_at = access.fingerprint, every, now
    return last


def _pause(access: Access, outcome: Outcome, entry: Poll) -> timedelta:
    if outcome.state in ABSENT:
        return access.every if entry.good_at else LONGEST_BACK_OFF
    floor = RATE_LIMIT_FLOOR if outcome.state == "rate_limited" else timedelta()
    doubled = max(access.every, floor) * 2 ** min(max(entry.failures - 1, 0), 9)
    asked = timedelta(seconds=min(outcome.retry_after or 0, LONGEST_HOLD.total_seconds()))
    return max(access.every, min(doubled, LONGEST_BACK_OFF), asked)
