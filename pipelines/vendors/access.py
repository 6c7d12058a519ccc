"""A source with the credential that it is asked with, and the ways to make one."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta

from msgspec import structs

from ...settings import notes, paths
from ...settings.sign_ins import account_at, sign_in_file
from . import app_logins, sessions
from .choices import Choices, choices
from .definition import Source
from .names import CODEX, METER
from .outcome import Credential, gateway_root

BUCKETS_IN_A_PAGE = {"1m": "1440", "1h": "168", "1d": "31"}  # the most that the Admin API takes


@dataclass(frozen=True, slots=True)
class Access:
    source: Source
    credential: Credential
    helper: tuple[str, ...] = ()  # a program that prints the key
    lapsed: str = ""  # why it must not be asked

    @property
    def id(self) -> str:
        return f"{self.source.tag} {self.credential.base_url}".strip()

    @property
    def is_a_guess(self) -> bool:
        """An address that may not be this gateway, or an app that may not be installed."""
        unnamed = self.credential.base_url and not self.credential.named
        return bool(unnamed) or self.source.is_on_disk

    @property
    def fingerprint(self) -> str:
        return notes.digest(self.credential.secret, self.credential.scope, self.lapsed)

    @property
    def every(self) -> timedelta:
        own = timedelta(minutes=self.source.interval_minutes)
        floor = own if own > timedelta(hours=1) else timedelta()  # such a vendor bills each call
        return max(choices(self.source.tag).interval or own, floor)

    @property
    def account(self) -> str:
        """The agent's own where it is the same sign-in, so that both make one card."""
        source, scope = self.source, self.credential.scope
        if source.tag == CODEX:
            return account_at("codex", str(paths.codex_dir()))
        if source.tag == "claude-code-oauth" or (source.tag == METER and _is_claude_codes(scope)):
            return account_at("claude-code", str(paths.claude_dir()))
        renewed = source.session or self.credential.origin.endswith("sign-in")
        # A new admin key lists the same buckets again, which must take the place of the old.
        lasting = "" if renewed or source.buckets else self.credential.secret
        return notes.digest(source.provider, self.credential.base_url, scope, lasting)[:12]


def given(source: Source, chosen: Choices, secret: str, origin: str, address: str = "") -> Access:
    cookies = sessions.cookies_in(source.session, secret) if source.session else {}
    agent = chosen.values.get("user_agent")
    headers = chosen.values.get("browser_headers", {}) | ({"user-agent": agent} if agent else {})
    root = gateway_root(address) if source.gateway else ""
    credential = Credential(
        secret=sessions.header(cookies) or secret,
        origin=origin,
        base_url=root,
        scope=chosen.scope or _first_set(source.scope.env if source.scope else ()),
        headers=headers if source.session else {},
        named=bool(root),
    )
    if width := chosen.values.get("bucket_width"):
        query = {"bucket_width": width, "limit": BUCKETS_IN_A_PAGE[width]}
        asks = [structs.replace(each, query=each.query | query) for each in source.requests]
        source = structs.replace(source, requests=asks)
    return Access(source, credential)


def from_app(source: Source, chosen: Choices) -> Access | None:
    login = source.app_login
    assert login
    origin = f"{login.app}'s sign-in"
    if not login.files and not login.keychain:  # the source's own step finds it
        return given(source, chosen, "", origin)
    if not (found := app_logins.from_files(login)):
        return None
    lapsed = f"{origin} has expired; using {login.app} renews it" if found.expired else ""
    address = chosen.values.get("base_url") or address_in_environment(source)
    return replace(given(source, chosen, found.token, origin, address), lapsed=lapsed)


def without_credential(source: Source, chosen: Choices) -> Access | None:
    path, sign_in = chosen.values.get("path"), None
    if source.tag == CODEX:
        sign_in = app_logins.codex_sign_in()
        if not sign_in and not path:
            return None
    if path:
        runs = [structs.replace(each, run=[str(path), *each.run[1:]]) for each in source.requests]
        source = structs.replace(source, requests=runs)
    if source.program and not _is_installed(source.program):
        return None
    access = given(source, chosen, "", "its own program" if source.program else "none needed")
    if sign_in and sign_in.expired:
        return replace(access, lapsed="Codex's sign-in has expired; using Codex renews it")
    return access


def _is_installed(program: str) -> bool:
    from .steps.program import located

    return bool(located(program))


def _is_claude_codes(organisation: str) -> bool:
    state = notes.content(sign_in_file("claude-code", str(paths.claude_dir())))
    return organisation.encode() in state


def _first_set(names: Iterable[str]) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


def address_in_environment(source: Source) -> str:
    return _first_set(source.gateway.env) if source.gateway else ""
