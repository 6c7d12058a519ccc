"""Get a credential from the user, check it with the vendor, and only then save it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from ...settings.edits import edit_config
from ...settings.errors import TokenOpsError, UsageError
from ...settings.sections.providers import Upstream
from ...settings.sections.vendors import BLOCKS
from . import app_logins, polling, sessions
from .access import Access, address_in_environment, from_app, given, without_credential
from .choices import Choices, choices, secret_name
from .credentials import Finder
from .definition import Source
from .lookup import sources_named
from .names import METER, name_of

Changes = dict[str, Any]  # by key within the source's block
BROWSER_KEYS = (
    "from_browser",
    "browser",
    "user_agent",
    "browser_headers",
    "browser_cookies",
    "clearance",
)


@dataclass(frozen=True, slots=True)
class Wish:
    browser: str | None = None
    paste: bool = False
    paste_request: bool = False
    use_app_login: bool = False
    keychain: bool = False
    scope: str | None = None  # "" clears it
    base_url: str | None = None


@dataclass(frozen=True, slots=True)
class Terminal:
    say: Callable[[str], None]
    ask_hidden: Callable[[str], str] = field(repr=False)


def source_for(name: str, wish: Wish) -> Source:
    found = sources_named(name)
    needs: dict[str, tuple[object, Callable[[Source], object]]] = {
        "--browser": (wish.browser, lambda each: each.session),
        "--paste-request": (wish.paste_request, lambda each: each.session),
        "--paste": (wish.paste, lambda each: each.needs_credential),
        "--use-app-login": (wish.use_app_login, lambda each: each.app_login),
        "--keychain": (wish.keychain, lambda each: each.app_login and each.app_login.keychain),
        "--scope": (wish.scope, lambda each: each.scope),
        "--base-url": (wish.base_url, lambda each: each.gateway),
    }
    ways = (wish.browser, wish.paste, wish.paste_request, wish.use_app_login or wish.keychain)
    if sum(map(bool, ways)) > 1:
        raise UsageError("Give one of --browser, --paste, --paste-request and --use-app-login.")
    for option, (wanted, fits) in needs.items():
        if wanted and not (found := list(filter(fits, found))):
            raise UsageError(f"{option} does not apply to {name}. Leave it out.")
    if not (source := found[0]).requests:
        why = source.missing or f"its figures come from {source.served_by}"
        raise UsageError(f"{source.tag} is not polled: {why.rstrip('.')}.")
    return source


def connect(source: Source, wish: Wish, terminal: Terminal | None, *, actor: str) -> Access:
    """With no terminal, only a credential that is already set is used."""
    chosen = choices(source.tag)
    chosen = chosen if wish.scope is None else replace(chosen, scope=wish.scope.strip())
    access, changes = _credential(source, chosen, wish, terminal)
    outcome = polling.answer_now(access)
    if "credential_chain" in chosen.values and (source.opt_in or not source.needs_credential):
        changes["credential_chain"] = True
    edits = {f"{chosen.block}.{key}": value for key, value in changes.items()}
    edits[f"{chosen.block}.enabled"] = True
    if wish.scope is not None or access.credential.scope != chosen.scope:
        edits[chosen.scope_key] = access.credential.scope or None
    edit_config(edits, actor=actor)
    polling.record([(access, outcome)])
    return access


def turn_on(sources: list[Source], *, actor: str) -> list[str]:
    """Nothing is checked. Returns the variables whose keys were stored, for a service to use."""
    finder, edits, saved = Finder(), dict[str, Any](), list[str]()
    for source in sources:
        chosen = choices(source.tag)
        edits[f"{chosen.block}.enabled"] = True
        if source.opt_in and source.needs_credential:
            edits[f"{chosen.block}.credential_chain"] = True
        if source.tag in BLOCKS and (found := next(finder.from_environment(source, chosen), None)):
            edits[f"{chosen.block}.{secret_name(source)}"] = found.credential.secret
            saved.append(found.credential.origin)
    edit_config(edits, actor=actor)
    return saved


def _credential(
    source: Source, chosen: Choices, wish: Wish, terminal: Terminal | None
) -> tuple[Access, Changes]:
    typed = wish.paste or wish.paste_request or wish.browser
    only_app = source.app_login and not (source.key or source.session)
    if terminal and not source.needs_credential:
        return _own_means(source, chosen, terminal), {}
    address = _address(source, chosen, wish)
    if terminal and not typed and (wish.use_app_login or wish.keychain or only_app):
        as_before = bool(chosen.values.get("keychain")) and not wish.use_app_login
        at: Changes = {"base_url": address} if address else {}
        chosen = replace(chosen, values=chosen.values | at)
        access, changes = _app_login(source, chosen, wish.keychain or as_before, terminal)
        return access, changes | at
    if not typed and (access := _at_hand(source, chosen, wish, terminal)):
        if access.credential.origin not in os.environ:  # else a service would not see it
            return access, {}
        return _saved(source, chosen, access.credential.secret, access.credential.origin, address)
    if not terminal:
        raise UsageError(
            "No session key is set, and none may be given here, as it would stay in the "
            f"transcript. Ask the user to run `tokenops vendor-usage setup {name_of(source.tag)}`."
        )
    if source.gateway and not address and not source.gateway.hosts:
        raise UsageError(f"Say where your {source.label} is, with --base-url https://…")
    if source.session and not wish.paste and (found := _session(source, chosen, wish, terminal)):
        return found
    part = source.key or source.session
    if part and part.hint:
        terminal.say(f"Give {part.hint.rstrip('.')}.")
    elif source.session:
        terminal.say(f"Copy the Cookie header of a request to {source.session.domains[0]}.")
    secret = terminal.ask_hidden(f"{source.label} {'session' if source.session else 'key'}")
    if not secret.strip():
        raise UsageError("Nothing was given, so nothing was saved.")
    return _saved(source, chosen, secret.strip(), "typed", address)


def _at_hand(
    source: Source, chosen: Choices, wish: Wish, terminal: Terminal | None
) -> Access | None:
    """A stored one only for a new scope or an agent: else setup is run to replace it."""
    finder = Finder()
    if wish.base_url:  # the user names the address, so a variable's key may go there
        names = [name for name in (source.key.env if source.key else ()) if os.environ.get(name)]
        return given(source, chosen, os.environ[names[0]], names[0]) if names else None
    keep = wish.scope is not None or not terminal
    others = finder.candidates(source, chosen) if keep else finder.unstored(source, chosen)
    return next((each for each in others if not each.is_a_guess), None)


def _address(source: Source, chosen: Choices, wish: Wish) -> str:
    named = wish.base_url or address_in_environment(source)
    address = named or chosen.values.get("base_url")
    try:
        return str(Upstream(address)) if address else ""
    except ValueError as error:
        raise UsageError(f"The gateway's address cannot be used. {error}") from None


def _saved(
    source: Source, chosen: Choices, secret: str, origin: str, address: str = "", **more: Any
) -> tuple[Access, Changes]:
    """What an earlier browser left goes, as it belongs to the earlier session."""
    if re.search(r"[^ -~]", secret):
        raise UsageError("A credential is one line of plain characters. Copy it again.")
    stale = [key for key in BROWSER_KEYS if source.session and key in chosen.values]
    values = {key: value for key, value in chosen.values.items() if key not in stale} | more
    access = given(source, replace(chosen, values=values), secret, origin, address)
    changes = dict.fromkeys(stale) | more | ({"base_url": address} if address else {})
    return access, changes | {secret_name(source): access.credential.secret}


def _session(
    source: Source, chosen: Choices, wish: Wish, terminal: Terminal
) -> tuple[Access, Changes] | None:
    session = source.session
    assert session
    if wish.paste_request:
        page = "its usage page" if source.tag != METER else "claude.ai/settings/usage"
        terminal.say(f"Open {page}. In Developer Tools, copy the usage request as cURL.")
        cookie, hints, scope = sessions.from_request(
            source, session, terminal.ask_hidden("Request")
        )
        chosen = replace(chosen, scope=wish.scope or scope or chosen.scope)
        more: Changes = {"user_agent": hints.pop("user-agent", None), "browser_headers": hints}
        return _saved(source, chosen, cookie, "typed", **{k: v for k, v in more.items() if v})
    if found := sessions.from_browser(session, wish.browser, terminal.say):
        browser, cookie = found
        return _saved(source, chosen, cookie, browser.title(), from_browser=True, browser=browser)
    terminal.say(f"No browser session for {session.domains[0]} was found.")
    return None


def _app_login(
    source: Source, chosen: Choices, keychain: bool, terminal: Terminal
) -> tuple[Access, Changes]:
    login = source.app_login
    assert login
    if keychain or (login.keychain and not login.files):
        text = sessions.from_keychain(login.keychain, terminal.say)
        if not (found := app_logins.from_text(login, text)) or found.expired:
            raise TokenOpsError(
                f"The Keychain has no live sign-in of {login.app}. Sign in there, or use --paste."
            )
        noted: Changes = {"keychain": True} if "keychain" in chosen.values else {}
        return _saved(source, chosen, found.token, "the Keychain", **noted)
    place = " or ".join(login.files) or "the running app"
    terminal.say(f"Reading {login.app}'s sign-in from {place}. It is never changed or stored.")
    if not (access := from_app(source, chosen)):
        also = " or add --keychain" if login.keychain else ""
        raise TokenOpsError(f"{login.app} is not signed in there. Sign in to it first{also}.")
    granted = {"app_login": True} if "app_login" in chosen.values else {}
    return access, granted | dict.fromkeys({secret_name(source), "keychain"} & chosen.values.keys())


def _own_means(source: Source, chosen: Choices, terminal: Terminal) -> Access:
    if not (access := without_credential(source, chosen)):
        raise TokenOpsError(f"`{source.program}` is not on PATH, or is not signed in.")
    if source.program:
        terminal.say(f"Running `{source.program}`, which uses its own sign-in.")
    return access
