"""The service units, worked by a stand-in for the system's manager."""

import os
import plistlib
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support import tokenops
from tokenops.reports.health import status
from tokenops.reports.options import NoOptions
from tokenops.settings import daemon
from tokenops.settings.edits import edit_config
from tokenops.settings.errors import TokenOpsError
from tokenops.wiring import service
from tokenops.wiring.service_units import MANAGERS

ANALYZE = shutil.which("systemd-analyze")
CONFIG = """
listen: 127.0.0.1:{port}
pricing: {{refresh: {{disabled: true}}}}
storage: {{background_refresh: false}}
"""


def launcher_in(folder, monkeypatch):
    folder.mkdir()
    (folder / "tokenops").symlink_to(Path(sys.executable).with_name("tokenops"))
    monkeypatch.setattr(sys, "argv", [str(folder / "tokenops")])
    return folder / "tokenops"


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A home and a launcher with awkward names, and a PATH on which no real manager is."""
    home = tmp_path / "Ann's 100% home"
    (home / ".config/tokenops").mkdir(parents=True)
    (home / ".config/tokenops/config.yaml").write_text(CONFIG.format(port=0))
    folder = launcher_in(tmp_path / "my tools", monkeypatch).parent
    for name in ("systemctl", "launchctl"):
        script = Path(__file__).with_name("manager.py").read_text()
        (folder / name).write_text(f"#!{sys.executable} -IS\n{script}")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(folder))
    yield home
    with suppress(OSError):
        os.kill(int((home / "unit.pid").read_text()), 15)


def blockers():
    return [each.kind for each in status.build(NoOptions()).blockers]


def test_systemd_installs_restarts_and_removes_a_daemon_that_answers(machine):
    assert service.install() is True
    first = service.status()
    assert (first.answers, first.daemon.supervised) == (True, True)
    assert first.file == machine / ".config/systemd/user/tokenops.service"

    assert service.install() is False
    assert daemon.running().pid == first.daemon.pid

    assert "The daemon answers at http://127.0.0.1:" in tokenops("daemon", "restart").stdout
    assert daemon.running().pid != first.daemon.pid
    assert daemon.running().dashboard_token == first.daemon.dashboard_token

    assert service.uninstall() is True
    assert service.status() == ("systemd", None, None, False)
    assert service.uninstall() is False


def test_launchd_runs_the_agent_and_a_failed_start_is_an_error(machine, monkeypatch):
    monkeypatch.setitem(MANAGERS, sys.platform, MANAGERS["darwin"])
    monkeypatch.setenv("CODEX_HOME", "/data/codex")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-not-for-the-unit")
    service.install()
    unit = plistlib.loads((machine / "Library/LaunchAgents/tokenops.plist").read_bytes())
    assert unit["ProgramArguments"] == [sys.argv[0], "start"]
    assert (unit["RunAtLoad"], unit["KeepAlive"]) == (True, {"SuccessfulExit": False})
    assert unit["EnvironmentVariables"]["CODEX_HOME"] == "/data/codex"
    assert "ANTHROPIC_API_KEY" not in unit["EnvironmentVariables"]
    assert service.status().answers

    def has_failed():  # the first daemon may also try the new address, before it is stopped
        return "Cannot" in daemon.file(daemon.LOG).read_text().partition("Stopped.")[2]

    def until_it_fails(condition, seconds, wait=service._wait):
        wait(lambda: condition() or has_failed(), seconds)
        return condition()

    monkeypatch.setattr(service, "_wait", until_it_fails)  # in place of the full 20 s
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        edit_config({("listen",): address}, actor="test")
        with pytest.raises(TokenOpsError, match=rf"(?s)daemon\.log.*Cannot listen on {address}"):
            service.restart()
    assert "daemon_stopped" in blockers()


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
@pytest.mark.parametrize("folder", ["two words", "50% $off", 'it\'s "quoted"'])
def test_systemd_finds_no_fault_in_the_unit(folder, tmp_path, monkeypatch):
    launcher_in(tmp_path / folder, monkeypatch)
    service.install(load=False)
    assert daemon.running() is None
    checked = subprocess.run(
        [ANALYZE, "--user", "verify", service.status().file],
        env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stderr
    assert "tokenops" not in checked.stderr  # a line that it ignores is only a warning


def test_with_no_manager_the_error_says_what_to_do_and_no_unit_is_left(tmp_path):
    with pytest.raises(TokenOpsError, match="No service is installed"):
        service.restart()
    (tmp_path / "my tools/systemctl").unlink()
    with pytest.raises(TokenOpsError, match=r"systemctl --user daemon-reload.*tokenops start"):
        service.install()
    assert service.status().file is None
    service.install(load=False)
    with pytest.raises(TokenOpsError, match="tokenops start"):
        service.install()
    assert service.uninstall() is True  # one that was there before stays
