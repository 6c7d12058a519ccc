"""The tray icon. Every figure that it shows comes from the daemon's API."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ..reports.coach import coach_set
from ..reports.words import printable
from ..settings import clock, paths
from ..settings.config import load_config
from ..settings.edits import edit_config
from ..settings.errors import TokenOpsError
from ..settings.files import holding
from ..settings.sections.coach import PRESETS, PresetName, preset_in_effect
from ..wiring import desktop
from . import client, tray_face
from .tray_face import Json

EVERY_SECONDS, SLOW_SECONDS = 60, 15
SHOWN_FINDINGS = 3
LONGEST_TIP = 127 if sys.platform == "win32" else 1000
STOPPED = "The daemon is not running. Start it with: tokenops daemon install"


class Entry(NamedTuple):
    text: str  # empty for a dividing line
    action: Callable[[], object] | None = None
    checked: bool | None = None
    below: "tuple[Entry, ...]" = ()


class Tray:
    """What it knows and offers, apart from any desktop."""

    def __init__(self) -> None:
        self.glance: Json | None = None
        self.waiting: list[Json] = []
        self.trouble: str | None = "Reading..."
        self._read_at = ""

    def read(self) -> None:
        """A slow or failing daemon leaves the last reading up, marked."""
        get = partial(client.get, seconds=SLOW_SECONDS)
        try:
            self.glance, self._read_at = get("/api/glance"), f"{clock.now().astimezone():%H:%M}"
            self.waiting, self.trouble = get("/api/boundaries")["waiting"], None
        except client.NotRunning:
            self.glance, self.waiting, self.trouble = None, [], STOPPED
        except TokenOpsError as error:
            fault = "is slow" if isinstance(error, client.TooSlow) else "failed (tokenops status)"
            age = f" These figures are from {self._read_at}." if self.glance else ""
            self.trouble = f"The daemon {fault}.{age}"

    def lines(self) -> list[str]:
        limits = list(tray_face.limits(self.glance)) if self.glance else []
        return [*filter(None, [self.trouble]), *limits] or ["No plan has been read yet"]

    def tooltip(self) -> str:
        """X11 takes a window's name in Latin-1 only."""
        waiting = [f"Waiting on you: {len(self.waiting)}"] if self.waiting else []
        text = "\n".join(map(printable, [*waiting, *self.lines()]))
        return text.encode("latin-1", "replace").decode("latin-1")[:LONGEST_TIP]

    def entries(self) -> Iterator[Entry]:
        yield Entry("Open the page", lambda: desktop.browse(client.page_link()))
        yield from (Entry(""), *map(Entry, self.lines()), Entry(""))
        yield from map(_waiting, self.waiting)
        if self.glance:
            yield from (Entry(each["title"]) for each in self.glance["findings"][:SHOWN_FINDINGS])
            yield Entry("")
        with suppress(TokenOpsError):  # the daemon's answer has told of a bad config
            config = load_config()
            chosen, alerts = preset_in_effect(config.coach, config.coaching), config.alerts.enabled
            yield Entry("Coach", below=tuple(_preset(name, name == chosen) for name in PRESETS))
            switch = partial(edit_config, {("alerts", "enabled"): not alerts}, actor="tray")
            yield Entry("Alerts", switch, alerts)
        at_login = desktop.login_file().exists()
        yield Entry("Launch at login", partial(desktop.launch_at_login, not at_login), at_login)
        yield Entry("Refresh", lambda: None)  # every action is followed by a read


def _preset(name: PresetName, chosen: bool) -> Entry:
    """Not through the API, which cannot tell the user from an agent, and so lowers no power."""
    return Entry(name.capitalize(), partial(coach_set.change, preset=name, actor="tray"), chosen)


def _waiting(step: Json) -> Entry:
    deny = partial(client.post, "/api/boundaries/decisions", {"id": step["id"], "decision": "deny"})
    approve = f"To approve, run: tokenops approve {step['id']}"
    if step["approver"]:
        approve = f"Only the organisation's {step['approver']} can approve"
    below = Entry(step["crossed"]), Entry("Deny", deny), Entry(approve)
    return Entry(f"Waiting on you: {step['rule']}", below=below)


def run() -> None:
    try:
        import pystray
    except Exception as error:  # each backend fails in a way of its own
        raise TokenOpsError(
            f"No desktop was found for a tray icon ({error}). `tokenops dashboard` needs none."
        ) from None
    with holding(paths.data_dir() / "tray.lock", "The tray icon is already running.", seconds=0):
        _show(pystray, Tray())


def _show(pystray: Any, tray: Tray) -> None:
    due = threading.Event()

    def act(action: Callable[[], object]) -> None:
        try:
            action()
        except (TokenOpsError, OSError) as error:
            with suppress(TokenOpsError):
                desktop.notify("TokenOps", str(error))
        due.set()

    def item(entry: Entry, *, default: bool = False) -> Any:
        if not entry.text:
            return pystray.Menu.SEPARATOR
        if entry.below:
            return pystray.MenuItem(printable(entry.text), pystray.Menu(*map(item, entry.below)))
        return pystray.MenuItem(
            printable(entry.text),
            lambda: threading.Thread(target=act, args=(entry.action,), daemon=True).start(),
            checked=None if entry.checked is None else lambda _: entry.checked,
            enabled=entry.action is not None,
            default=default,
        )

    def menu() -> list[Any]:
        first, *rest = tray.entries()
        return [item(first, default=True), *map(item, rest), pystray.MenuItem("Quit", icon.stop)]

    def keep_current() -> None:
        icon.visible = True
        while True:
            due.clear()
            tray.read()
            icon.title = tray.tooltip()  # first: on X11, setting it sends nothing by itself
            icon.icon = tray_face.icon(tray.glance, stale=bool(tray.trouble))
            icon.update_menu()
            due.wait(EVERY_SECONDS)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a desktop's own loop would hold Ctrl-C back
    icon = pystray.Icon("tokenops", tray_face.icon(None, stale=True), tray.tooltip())
    icon.menu = pystray.Menu(menu)
    icon.run(lambda _: threading.Thread(target=keep_current, daemon=True).start())
