"""What `vendor-usage setup`, `enable`, `backfill`, `probe` and `refresh --vendors` do."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from ...pipelines.vendors import connecting, polling, polls
from ...pipelines.vendors.access import Access
from ...pipelines.vendors.choices import choices
from ...pipelines.vendors.connecting import Terminal, Wish
from ...pipelines.vendors.credentials import Finder, in_use
from ...pipelines.vendors.lookup import sources_named
from ...pipelines.vendors.names import ADMIN, METER, name_of
from ...pipelines.vendors.outcome import secret_pieces
from ...settings import clock, daemon, secret_store
from ...settings.edits import edit_config
from ...settings.errors import UsageError
from ...settings.paths import tilde
from ...settings.sections.vendors import BLOCKS
from ..words import count
from .options import UsageMeter
from .sources import VendorSource, polled

TRANSCRIPTS = {
    "claude-code-jsonl": "claude_code_jsonl",
    "codex-jsonl": "codex_jsonl",
    "opencode": "opencode",
    "gemini-cli": "gemini_cli",
    "pi-sessions": "pi",
}
SWITCHES = TRANSCRIPTS | {"pi": "pi", "vendor-accounts": "accounts"}
ALL_OFF = (
    "It stays off with all accounts. To undo that: tokenops vendor-usage enable vendor-accounts"
)


@dataclass(frozen=True, slots=True)
class Done:
    notices: list[str]
    sources: list[VendorSource] = field(default_factory=list[VendorSource])
    shape: dict[str, Any] | None = None
    exit_code: int = 0


def setup(name: str, wish: Wish, terminal: Terminal | None, *, actor: str) -> Done:
    source = connecting.source_for(name, wish)
    access = connecting.connect(source, wish, terminal, actor=actor)
    notices = [f"{source.label} is connected."]
    if Finder().stored(source, choices(source.tag)):
        notices.append(f"Its credential is kept in {tilde(secret_store.path())}.")
    if not choices(source.tag).on:
        notices.append(ALL_OFF)
    elif not daemon.running():
        notices.append("No daemon runs, so `tokenops refresh --vendors` reads it again.")
    return Done(notices, polled([access]))


def usage_meter(options: UsageMeter, *, actor: str) -> Done:
    return setup(METER, Wish(scope=options.org), None, actor=actor)


def enable(name: str, *, on: bool, actor: str) -> Done:
    """Nothing is checked, and to turn a source off keeps its credential."""
    said = f"{name} is {'on' if on else 'off'}."
    if block := SWITCHES.get(name):
        edit_config({f"vendor_usage.{block}.enabled": on}, actor=actor)
        own = [name_of(each.source) for each in polled() if each.source in BLOCKS]
        left = f"Still asked, each with a switch of its own: {', '.join(own)}."
        return Done([said, left] if own and not on and block == "accounts" else [said])
    if not (sources := [each for each in sources_named(name) if not each.served_by]):
        raise UsageError(f"{name} has no switch here: it is read where its hook is installed.")
    if not on:
        edit_config({f"{choices(each.tag).block}.enabled": False for each in sources}, actor=actor)
        return Done([said])
    if not any(each.requests for each in sources):
        raise UsageError(f"{name} cannot be read. {sources[0].missing}")
    saved = connecting.turn_on(sources, actor=actor)
    if not choices(sources[0].tag).on:
        return Done([ALL_OFF])
    notices = [" ".join([said, *(f"{variable} was saved, unchecked." for variable in saved)])]
    if not any(map(Finder().accesses, sources)):
        notices.append(f"It is not asked until you run `tokenops vendor-usage setup {name}`.")
    return Done(notices)


def refresh() -> Done:
    asked = polling.poll(accesses := in_use())
    if not (sources := polled(accesses)):
        return Done(["No vendor is set up. `tokenops vendor-usage status --all` lists them."])
    failed = any(each.state not in (*polls.ANSWERED, polls.EXPIRED, "waiting") for each in sources)
    said = "Asked the sources that were due." if asked else "No source was due."
    return Done([said], sources, exit_code=int(failed))


def backfill(hours: int, *, dry_run: bool) -> Done:
    access = _access(name_of(ADMIN))
    outcome = polling.answer_now(access, clock.now() - timedelta(hours=hours))
    if not dry_run:
        polling.record([(access, outcome)])
    found = f"{count(len(outcome.figures), 'bucket')} of the last {count(hours, 'hour')}"
    return Done([f"Found {found}. Nothing was stored." if dry_run else f"Stored {found}."])


def probe(name: str) -> Done:
    access = _access(name)
    outcome = polling.ask_now(access)
    said = f"{access.source.tag}: {outcome.state.replace('_', ' ')}"
    hidden = secret_pieces(access.credential.secret)
    shape = {request: _masked(reply, hidden) for request, reply in outcome.replies.items()}
    notices = [". ".join(filter(None, (said, outcome.detail)))]
    return Done(notices, shape=shape or None, exit_code=int(outcome.state not in polls.ANSWERED))


def _access(name: str) -> Access:
    finder = Finder()
    found = [each for source in sources_named(name) for each in finder.accesses(source)]
    if not found:
        raise UsageError(f"{name} is not in use. Run `tokenops vendor-usage setup {name}` first.")
    return found[0]


def _masked(value: Any, hidden: list[str]) -> Any:
    """Each value becomes its type. A key that may be an id, an address or the secret goes too."""
    if isinstance(value, dict):
        plain = r"[A-Za-z_][A-Za-z_]{0,39}\d{0,2}[A-Za-z_]{0,20}"
        shown = {k for k in value if re.fullmatch(plain, k) and not any(h in k for h in hidden)}
        return {
            key if key in shown else f"<key {at}>": _masked(each, hidden)
            for at, (key, each) in enumerate(value.items())
        }
    if isinstance(value, list):
        shapes = (_masked(each, hidden) for each in value)
        return list({repr(shape): shape for shape in shapes}.values())
    kinds = {bool: "<boolean>", int: "<number>", float: "<number>", str: "<text>"}
    return kinds.get(type(value))
