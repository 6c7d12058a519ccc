"""The tray icon: what it draws and offers, and the real thing on an X server."""

import configparser
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager

import psutil
import pytest
from test_page import stop_a_step

from serving import running_daemon, until
from support import HOUR, NOW, tokenops
from tokenops.server import client, tray, tray_face
from tokenops.settings import daemon, spool
from tokenops.settings.config import load_config
from tokenops.wiring import desktop

LINES = [
    "Claude Session: 10% left, resets in 3h, out in 13m",
    "Claude Weekly: 75% left, resets in 1d",
]


def read_windows():
    """90% in two hours leaves 13 minutes."""
    for used, minutes, hours in (90, 300, 3), (25, 10_080, 24):
        row = {"provider": "anthropic", "kind": "window", "series": "claude", "account": "a1"}
        resets_at = int((NOW + hours * HOUR).timestamp() * 1000)
        spool.append(
            "readings", **row, used_percent=used, window_minutes=minutes, resets_at=resets_at
        )


def choose(entries, *texts):
    entry = next(each for each in entries if each.text == texts[0])
    return choose(entry.below, *texts[1:]) if texts[1:] else entry.action()


@pytest.mark.parametrize(
    ("stale", "at", "colour"),
    [
        pytest.param(
            False, (58, 32), tray_face.GREEN, id="the week is outside, and 60% of it left"
        ),
        pytest.param(False, (28, 57), tray_face.GREEN, id="just past the half"),
        pytest.param(False, (6, 32), None, id="three quarters round is used"),
        pytest.param(
            False, (37, 21), tray_face.RED, id="the session is inside, and 15% of it left"
        ),
        pytest.param(False, (44, 32), None, id="a quarter round is used"),
        pytest.param(True, (58, 32), tray_face.GREY, id="an old reading is grey"),
    ],
)
def test_the_rings_are_filled_to_the_share_left(stale, at, colour):
    windows = [
        {"name": "Session", "window_minutes": 300, "used_percent": 85},
        {"name": "Weekly", "window_minutes": 10_080, "used_percent": 40},
        {"name": "Weekly · Opus", "window_minutes": 10_080, "used_percent": 99},
    ]
    *rgb, alpha = tray_face.icon({"plans": [{"windows": windows}]}, stale=stale).getpixel(at)
    assert (alpha > 200) == bool(colour)
    assert not colour or rgb == pytest.approx(list(bytes.fromhex(colour[1:])), abs=12)


def test_the_menu_follows_the_daemon_and_acts_for_the_user(monkeypatch):
    read_windows()
    stop_a_step(coach={"powers": {"waste": "autonomous"}})  # which the API would not lower
    shown = tray.Tray()
    with running_daemon(TOKENOPS_ALERTS_ENABLED="false"):
        shown.read()
        assert shown.tooltip().split("\n") == ["Waiting on you: 1", *LINES]
        choose(shown.entries(), "Waiting on you: always", "Deny")
        choose(shown.entries(), "Coach", "Observe")
        choose(shown.entries(), "Alerts")
        shown.read()
        config = load_config()
        assert (shown.waiting, config.coach.autonomy, config.alerts.enabled) == ([], "off", False)

        monkeypatch.setattr(tray, "SLOW_SECONDS", 0.1)
        process = psutil.Process(daemon.running().pid)
        process.suspend()
        try:
            shown.read()
        finally:
            process.resume()
        assert shown.lines() == ["The daemon is slow. These figures are from 12:00.", *LINES]
    shown.read()
    assert shown.lines() == [tray.STOPPED]
    with pytest.raises(client.NotRunning):
        choose(shown.entries(), "Open the page")


@contextmanager
def started(*command, **how):
    with subprocess.Popen(command, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb: run .ci/install-desktop")
def test_the_icon_docks_draws_and_opens_the_page(home, monkeypatch):
    from Xlib import X, display, protocol

    read_windows()
    (home / ".Xauthority").touch()
    (browser := home / "browser").write_text(f'#!/bin/sh\necho "$1" > "{home}/opened"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("PYSTRAY_BACKEND", "xorg")
    with started("Xvfb", "-displayfd", "1", "-nolisten", "tcp", stdout=subprocess.PIPE) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        with closing(display.Display()) as x, running_daemon(TOKENOPS_ALERTS_ENABLED="false") as d:
            panel = x.screen().root.create_window(0, 0, 64, 64, 0, X.CopyFromParent)
            panel.set_selection_owner(x.intern_atom("_NET_SYSTEM_TRAY_S0"), X.CurrentTime)
            x.sync()
            with started(sys.executable, "-P", "-m", "tokenops.cli", "menubar"):
                until(x.pending_events)
                icon = x.create_resource_object("window", x.next_event().data[1][2])
                icon.configure(x=0, y=0, width=64, height=64)
                icon.map()
                until(lambda: icon.get_wm_name() == "\n".join(LINES))

                def outer_ring():
                    blue, green, red, _ = icon.get_image(58, 32, 1, 1, X.ZPixmap, 2**32 - 1).data
                    return [red, green, blue]

                until(lambda: outer_ring() == pytest.approx([0x1F, 0xB5, 0x8F], abs=12))
                assert "already running" in tokenops("menubar", check=False).stderr
                places = dict.fromkeys(("root_x", "root_y", "event_x", "event_y", "state"), 0)
                windows = {"root": panel, "window": icon, "child": 0, "same_screen": 1}
                icon.send_event(protocol.event.ButtonPress(time=0, detail=1, **places, **windows))
                x.flush()
                link = until(lambda: (home / "opened").exists() and (home / "opened").read_text())
                assert link.startswith(f"{d.url}/dashboard?link=")


def test_with_no_desktop_or_no_extra_it_says_so(monkeypatch):
    monkeypatch.setenv("PYSTRAY_BACKEND", "xorg")
    assert "No desktop was found" in tokenops("menubar", check=False).stderr
    without = "import sys; sys.modules['pystray'] = None; import tokenops.cli.main as m; m.main()"
    command = [sys.executable, "-P", "-c", without, "menubar"]
    assert b"needs the extra `tray`" in subprocess.run(command, capture_output=True).stderr


def desktop_entry(data):
    (parser := configparser.ConfigParser()).read_string(data.decode())  # which undoes %%
    return shlex.split(parser["Desktop Entry"]["Exec"])


@pytest.mark.parametrize(
    ("platform", "folder", "command_in"),
    [
        ("linux", ".config/autostart", desktop_entry),
        ("darwin", "Library/LaunchAgents", lambda data: plistlib.loads(data)["ProgramArguments"]),
        (
            "win32",
            "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/Startup",
            lambda data: shlex.split(data.decode().replace("%%", "%"))[-2:],
        ),
    ],
)
def test_launch_at_login_is_one_file(home, monkeypatch, platform, folder, command_in):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(desktop, "launcher", lambda: ["/my tools/100%/tokenops"])
    written = desktop.launch_at_login(True)
    assert written.parent == home / folder
    assert command_in(written.read_bytes()) == ["/my tools/100%/tokenops", "menubar"]
    assert [desktop.launch_at_login(False), desktop.launch_at_login(False)] == [written, None]
    assert os.listdir(written.parent) == []


def test_plain_api_calls_are_not_named_for_the_vendors_agent():
    card = {"provider": "openai", "api_name": "OpenAI API", "windows": [], "spend_pct": 40.0}
    assert list(tray_face.limits({"now": NOW, "plans": [card]})) == ["OpenAI API spend: 60% left"]
