"""Which sources can be asked, and with what. Files are read; no host or program is reached."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from ...settings import secret_store
from ...settings.config import PREFIX, load_config
from ...settings.sections.providers import PRESETS
from ...wiring.harness_keys import HarnessKey, fireconnect_helper, harness_keys
from . import definition, sessions
from .access import Access, address_in_environment, from_app, given, without_credential
from .choices import Choices, choices, secret_name
from .definition import Source
from .names import METER

ADDRESS_ENDINGS = ("BASE_URL", "API_BASE", "API_URL", "ENDPOINT")


class Finder:
    """Reads the config, the secrets and the agents' settings once, for any number of sources."""

    def __init__(self) -> None:
        self.config, self.secrets, self.keys = load_config(), secret_store.stored(), harness_keys()

    def accesses(self, source: Source) -> list[Access]:
        """One for each address of a gateway; else the best, if there is any."""
        chosen = choices(source.tag, self.config)
        if not source.requests or not chosen.on or self._awaits_consent(source, chosen):
            return []
        found: dict[str, Access] = {}
        for access in self.candidates(source, chosen):
            found.setdefault(access.id, access)
            if not source.gateway:
                break
        return list(found.values())

    def withheld(self, source: Source) -> Access | None:
        """A credential that is at hand, and is not sent until the user enables its source."""
        chosen = choices(source.tag, self.config)
        if chosen.on and self._awaits_consent(source, chosen):
            return next(self.unstored(source, chosen), None)
        return None

    def _awaits_consent(self, source: Source, chosen: Choices) -> bool:
        """To have set a source up is consent too."""
        return source.opt_in and not (
            chosen.trusted or chosen.granted or self.stored(source, chosen)
        )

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
        yield from self._from_harnesses(source, chosen)
        if source.app_login and chosen.granted and (access := from_app(source, chosen)):
            yield access
        allowed = source.is_on_disk or (chosen.trusted and not source.needs_credential)
        if allowed and (access := without_credential(source, chosen)):
            yield access

    def stored(self, source: Source, chosen: Choices) -> str:
        name = secret_name(source)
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
        address = address_in_environment(source)
        if source.gateway and not source.gateway.hosts and not address:
            return
        for name in (name for part in (source.key, source.session) if part for name in part.env):
            secret = os.environ.get(name, "").strip()
            if secret and (address or not self._is_used_elsewhere(source, name, secret)):
                yield given(source, chosen, secret, name, address)

    def _is_used_elsewhere(self, source: Source, variable: str, secret: str) -> bool:
        """Whether every use of this variable's key is for another address or provider."""
        ids = source.key.harness_ids if source.key else []
        uses = [
            each
            for each in self.keys
            if (each.secret == secret and (each.url or each.provider))
            or (each.url and not each.secret and each.provider in ids)
        ]
        stem = re.sub("(_API)?_(KEY|TOKEN)$", "", variable)
        urls = (os.environ.get(f"{stem}_{ending}") for ending in ADDRESS_ENDINGS)
        uses += [HarnessKey(secret, variable, url) for url in urls if url]
        return bool(uses) and not any(_is_for(source, each) for each in uses)

    def _from_harnesses(self, source: Source, chosen: Choices) -> Iterator[Access]:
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
