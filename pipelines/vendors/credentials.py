"""Which sources can be asked, and with what. Files are read; no host or program is reached."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from urllib.parse import urlsplit

from msgspec.structs import replace as altered

from ...settings import notes, paths, secret_store
from ...settings.config import PREFIX, load_config
from ...settings.sections.providers import PRESETS
from ...settings.sign_ins import account_at, sign_in_file
from ...wiring.harness_keys import HarnessKey, fireconnect_helper, harness_keys
from . import app_logins, definition, sessions
from .choices import Choices, choices, secret_name
from .definition import Key, Source
from .outcome import Credential, gateway_root

CODEX, METER = "codex-app-server", "claude-usage-meter"
BUCKETS_IN_A_PAGE = {"1m": "1440", "1h": "168", "1d": "31"}  # the most that the Admin API takes
ADDRESS_ENDINGS = ("BASE_URL", "API_BASE", "API_URL", "ENDPOINT")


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
        return bool(unnamed) or (not self.source.needs_credential and _is_local(self.source))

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


class Finder:
    """Reads the config, the secrets and the agents' settings once, for any number of sources."""

    def __init__(self) -> None:
        self.config, self.secrets, self.keys = load_config(), secret_store.stored(), harness_keys()

    def accesses(self, source: Source) -> list[Access]:
        """One for each address of a gateway; else the best, if there is any."""
        chosen = choices(source.tag, self.config)
        if source.served_by or not source.requests or not chosen.on:
            return []
        if source.opt_in and not (chosen.trusted or self.stored(source, chosen)):
            return []
        found: dict[str, Access] = {}
        for access in self.candidates(source, chosen):
            found.setdefault(access.id, access)
            if not source.gateway:
                break
        return list(found.values())

    def candidates(self, source: Source, chosen: Choices) -> Iterator[Access]:
        variables = self.from_environment(source, chosen)
        yield from (each for each in variables if each.credential.origin.startswith(PREFIX))
        if secret := self.stored(source, chosen):
            browser = chosen.values.get("from_browser") and chosen.values.get("browser")
            origin = f"stored from {browser.title()}" if browser else "stored"
            yield given(source, chosen, secret, origin, chosen.values.get("base_url") or "")
        yield from self.unstored(source, chosen)

    def unstored(self, source: Source, chosen: Choices) -> Iterator[Access]:
        yield from self.from_environment(source, chosen)
        if source.tag == "fireworks-usage" and (helper := fireconnect_helper()):
            yield replace(given(source, chosen, "", "FireConnect"), helper=tuple(helper))
        yield from self.from_harnesses(source, chosen)
        if source.app_login and chosen.granted:
            yield from from_app(source, chosen)
        if not source.needs_credential and (chosen.trusted or _is_local(source)):
            yield from without_credential(source, chosen)

    def stored(self, source: Source, chosen: Choices) -> str:
        name = secret_name(source.tag, session=bool(source.session))
        secret = chosen.values.get(name) or self.secrets.get(f"{chosen.block}.{name}", "")
        if not source.needs_credential or not secret:
            return ""
        if source.tag == METER and source.session:
            below = f"{chosen.block}.browser_cookies."
            more = {k.removeprefix(below): v for k, v in self.secrets.items() if below in k}
            clearance = chosen.values["clearance"] or self.secrets.get(f"{chosen.block}.clearance")
            more |= chosen.values["browser_cookies"] | {"cf_clearance": clearance or ""}
            cookies = sessions.cookies_in(source.session, secret)
            return sessions.header({k: v for k, v in more.items() if v} | cookies)
        return secret

    def from_environment(self, source: Source, chosen: Choices) -> Iterator[Access]:
        gateway, key = source.gateway, source.key or Key()
        address = address_in_environment(source)
        for name in (*key.env, *(source.session.env if source.session else ())):
            if not (secret := os.environ.get(name, "").strip()):
                continue
            stem = re.sub("(_API)?_(KEY|TOKEN)$", "", name)
            uses = [
                each
                for each in self.keys
                if each.secret == secret
                or (each.url and not each.secret and each.provider in key.harness_ids)
            ]
            urls = (os.environ.get(f"{stem}_{end}") for end in ADDRESS_ENDINGS)
            uses += [HarnessKey(secret, name, url) for url in urls if url]
            uses = [each for each in uses if each.url or each.provider]
            is_theirs = not uses or any(_is_for(source, each) for each in uses)
            if address or (is_theirs and (not gateway or gateway.hosts)):
                yield given(source, chosen, secret, name, address)

    def from_harnesses(self, source: Source, chosen: Choices) -> Iterator[Access]:
        if not (key := source.key) or key.admin:
            return
        for each in (k for k in self.keys if re.fullmatch(key.pattern or ".+", k.secret)):
            named = _is_for(source, each)
            if named or (source.gateway and source.gateway.health and self._is_unknown(each)):
                address = "" if _host(each.url) in key.hosts else each.url
                access = given(source, chosen, each.secret, each.origin, address)
                yield replace(access, credential=replace(access.credential, named=named))

    def _is_unknown(self, key: HarnessKey) -> bool:
        """Neither a vendor's own address nor our proxy's, so it may be a gateway."""
        port = self.config.listen.port
        ours = re.match(rf"https?://(127\.0\.0\.1|localhost|\[::1\]):{port}(/|$)", key.url)
        return _host(key.url) not in self._known_hosts and not ours

    @cached_property
    def _known_hosts(self) -> set[str]:
        presets = {_host(url) for url in PRESETS.values() if url.startswith("https")}
        return {""}.union(presets, *map(_hosts, definition.compiled()))


def in_use() -> list[Access]:
    finder = Finder()
    return [access for source in definition.compiled() for access in finder.accesses(source)]


def given(source: Source, chosen: Choices, secret: str, origin: str, address: str = "") -> Access:
    cookies = sessions.cookies_in(source.session, secret) if source.session else {}
    agent = chosen.values.get("user_agent")
    headers = chosen.values.get("browser_headers", {}) | ({"user-agent": agent} if agent else {})
    root = gateway_root(address) if source.gateway else ""
    credential = Credential(
        secret=sessions.header(cookies) or secret,
        origin=origin,
        base_url=root,
        scope=chosen.scope or first_set(source.scope.env if source.scope else ()),
        headers=headers if source.session else {},
        named=bool(root),
    )
    if width := chosen.values.get("bucket_width"):
        query = {"bucket_width": width, "limit": BUCKETS_IN_A_PAGE[width]}
        asks = [altered(each, query=each.query | query) for each in source.requests]
        source = altered(source, requests=asks)
    return Access(source, credential)


def from_app(source: Source, chosen: Choices) -> Iterator[Access]:
    login = source.app_login
    assert login
    origin = f"{login.app}'s sign-in"
    if not login.files and not login.keychain:  # the source's own step finds it
        yield given(source, chosen, "", origin)
    elif found := app_logins.from_files(login):
        lapsed = f"{origin} has expired; using {login.app} renews it" * found.expired
        address = chosen.values.get("base_url") or address_in_environment(source)
        yield replace(given(source, chosen, found.token, origin, address), lapsed=lapsed)


def without_credential(source: Source, chosen: Choices) -> Iterator[Access]:
    path, lapsed = chosen.values.get("path"), ""
    if source.tag == CODEX:
        if not (found := app_logins.codex_sign_in()) and not path:
            return
        lapsed = "Codex's sign-in has expired; using Codex renews it" * bool(
            found and found.expired
        )
    if path:
        runs = [altered(each, run=[str(path), *each.run[1:]]) for each in source.requests]
        source = altered(source, requests=runs)
    if not source.program or _is_installed(source.program):
        origin = "its own program" if source.program else "none needed"
        yield replace(given(source, chosen, "", origin), lapsed=lapsed)


def _is_installed(program: str) -> bool:
    from .steps.program import located

    return bool(located(program))


def _is_local(source: Source) -> bool:
    return not source.opt_in and not any(each.url or each.run for each in source.requests)


def _is_claude_codes(organisation: str) -> bool:
    state = notes.content(sign_in_file("claude-code", str(paths.claude_dir())))
    return organisation.encode() in state


def _is_for(source: Source, key: HarnessKey) -> bool:
    ids = source.key.harness_ids if source.key else []
    return _host(key.url) in _hosts(source) if key.url else key.provider in ids


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _hosts(source: Source) -> set[str]:
    return {host for part in (source.key, source.gateway) if part for host in part.hosts}


def first_set(names: Iterable[str]) -> str:
    return next(filter(None, map(os.environ.get, names)), "")


def address_in_environment(source: Source) -> str:
    return first_set(source.gateway.env) if source.gateway else ""
