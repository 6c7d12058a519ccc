"""A browser's session for one vendor: pasted, cut from a copied request, or read at setup."""

import getpass
import re
import shlex
from collections.abc import Callable
from fnmatch import fnmatchcase
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from urllib.parse import urlsplit

from ...settings.config import load_config
from ...settings.errors import TokenOpsError, UsageError
from ...settings.extras import needs
from .definition import Session, Source
from .names import METER

# Firefox first: it alone needs no Keychain.
BROWSERS = ("firefox", "chrome", "arc", "brave", "edge", "chromium")
CLOUDFLARE = ("cf_clearance", "__cf_bm", "_cfuvid")
PAIR = re.compile(r"([^\s;=]+)=(?!=)([^;]+)")
HINTS = r"user-agent|accept-language|priority|sec-ch-ua[\w-]*|sec-fetch-\w+"
HEADER_FLAGS = {
    "-H": "",
    "--header": "",
    "-b": "cookie:",
    "--cookie": "cookie:",
    "-A": "user-agent:",
}
METER_PATH = r"/api/organizations/([\w-]+)/usage"
NO_KEYCHAIN = "keychain.disabled is set, so the Keychain is not read."


def _within(host: str, domains: list[str]) -> bool:
    return any(f".{host}".endswith(f".{domain.lstrip('.')}") for domain in domains)


def cookies_in(session: Session, text: str) -> dict[str, str]:
    """Those that the source uses, from a Cookie header or from one cookie's bare value."""
    text = re.sub(r"(?i)^cookie:\s*", "", text.strip())
    if kept := _kept(session, dict(PAIR.findall(text))):
        return kept
    bare = text and session.cookies and not re.search(r"[\s;]", text)
    return {session.cookies[0]: text} if bare else {}


def header(cookies: dict[str, str]) -> str:
    return "; ".join(f"{name}={value}" for name, value in cookies.items())


def from_request(source: Source, session: Session, command: str) -> tuple[str, dict[str, str], str]:
    """The cookies, allowed headers and scope of a "Copy as cURL". No error quotes any of it."""
    try:
        words = shlex.split(re.sub(r"(?<=\s)\$'", "'", re.sub(r"\\\r?\n", " ", command)))
        url = urlsplit(next(word for word in words if word.startswith("https://")))
    except (ValueError, StopIteration):
        raise UsageError("That is no request copied with Copy as cURL (bash or POSIX).") from None
    if not _within(url.hostname or "", session.domains):
        raise UsageError(f"That request is not to {' or '.join(session.domains)}. Copy another.")
    headers: dict[str, str] = {}
    posts = any(re.fullmatch("-d|--data.*|-F|--form|--json", word) for word in words)
    for flag, value in pairwise(words):
        posts |= flag in ("-X", "--request") and value != "GET"
        if flag in HEADER_FLAGS:
            name, _, text = (HEADER_FLAGS[flag] + value).partition(":")
            headers[name.strip().lower()] = text.strip()
    meter = re.fullmatch(METER_PATH, url.path)
    if source.tag == METER and (posts or not meter):
        raise UsageError("Copy the GET of /api/organizations/…/usage, and no other request.")
    if not (cookies := _kept(session, dict(PAIR.findall(headers.get("cookie", ""))))):
        raise UsageError("That request has no session cookie. Sign in, and copy it again.")
    hints = {name: text for name, text in headers.items() if re.fullmatch(HINTS, name)}
    return header(cookies), hints, meter[1] if meter else ""


def from_browser(
    session: Session, wanted: str | None, say: Callable[[str], None]
) -> tuple[str, str] | None:
    """The first browser that is signed in, and its Cookie header."""
    sealed = load_config().keychain.disabled
    if sealed and wanted not in (None, "firefox"):
        raise UsageError(f"{NO_KEYCHAIN} Use --browser firefox, --paste or --paste-request.")
    library = _extra("browser_cookie3")
    what = f"the cookies {', '.join(session.cookies)}" if session.cookies else "the cookies"
    say(f"Reading {what} of {', '.join(session.domains)}, and no others.")
    for name in [wanted] if wanted else BROWSERS[: 1 if sealed else None]:
        item = f", with its Keychain item “{name.title()} Safe Storage”"
        say(f"Looking in {name.title()}{'' if name == 'firefox' else item}.")
        try:
            jars = [getattr(library, name)(domain_name=domain) for domain in session.domains]
        except Exception as error:  # the library raises whatever its store or keyring does
            if "decrypt" in str(error):  # most likely a refusal, so no other browser asks
                say(f"{name.title()}'s cookies could not be unlocked.")
                return None
            continue
        ours = {
            cookie.name: cookie.value
            for jar in jars
            for cookie in jar
            if cookie.value and _within(cookie.domain, session.domains)
        }
        if cookies := _kept(session, ours):
            return name, header(cookies)
    return None


def from_keychain(item: str, say: Callable[[str], None]) -> str:
    if load_config().keychain.disabled:
        raise UsageError(f"{NO_KEYCHAIN} Leave out --keychain, or unset that key.")
    keyring = _extra("keyring")
    say(f"Reading the Keychain item “{item}”. Your system may ask you to allow it.")
    try:
        return keyring.get_password(item, getpass.getuser()) or ""
    except keyring.errors.KeyringError:
        raise TokenOpsError(f"The Keychain did not give “{item}”. Nothing was saved.") from None


def _kept(session: Session, cookies: dict[str, str]) -> dict[str, str]:
    """Cloudflare's go along with a session, but are none."""
    kept = {
        name: value.strip()
        for name, value in cookies.items()
        if name in CLOUDFLARE or any(fnmatchcase(name, glob) for glob in session.cookies or ["*"])
    }
    return kept if kept.keys() - set(CLOUDFLARE) else {}


def _extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise TokenOpsError(
            f"Use --paste. Reading a browser or the Keychain {needs('browser')}"
        ) from None
