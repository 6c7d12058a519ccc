"""A real daemon, through what happens to one that is left running."""

import json
import socket
import ssl
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from zeroconf import Zeroconf

from lines import CLAUDE, append, claude_reply, write
from loopback import reply, serving
from serving import running_daemon, until
from support import tokenops
from tokenops.reports.health import status
from tokenops.reports.options import NoOptions
from tokenops.server import client
from tokenops.settings import daemon
from tokenops.settings.config import config_path
from tokenops.settings.errors import TokenOpsError
from tokenops.settings.files import write_file
from tokenops.settings.sections.daemon import Address
from tokenops.wiring import service


def configure(**settings):
    write_file(config_path(), json.dumps({"listen": "127.0.0.1:0"} | settings).encode())


def blockers():
    return {each.kind: each.cause for each in status.build(NoOptions()).blockers}


def turns():
    return client.get("/api/spend/summary", seconds=60)["total"]["turns"]


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_it_outlives_a_second_copy_a_dead_worker_and_a_bad_edit(home):
    configure(vendor_usage={"claude_code_jsonl": {"root": [str(home / "elsewhere")]}})
    with running_daemon():
        front = psutil.Process(daemon.running().pid)
        assert turns() == 0
        transcript = write(home / "elsewhere/shop/s1.jsonl", claude_reply("m1"))  # a new folder
        until(lambda: turns() == 1, seconds=20)  # sooner than an answer expires

        second = tokenops("start", check=False, TOKENOPS_LISTEN="127.0.0.1:0")
        assert (second.returncode, f"(pid {front.pid})" in second.stderr) == (1, True)
        with pytest.raises(TokenOpsError, match="started by hand"):
            service.restart()

        good = config_path().read_bytes()
        write_file(config_path(), b"vendor_usage: [")
        [worker] = front.children()
        worker.kill()
        append(transcript, claude_reply("m2"))
        until(lambda: turns() == 2, seconds=20)  # a new worker, and still the configured folder
        [blocker] = client.get("/api/status")["blockers"]
        assert (blocker["kind"], "last good" in blocker["cause"]) == ("config_invalid", True)
        assert config_path().read_bytes() == b"vendor_usage: ["
        write_file(config_path(), good)
        assert client.get("/api/status")["blockers"] == []

        assert not [each for each in front.memory_maps() if "polars" in each.path]
        for name in (daemon.INFO, daemon.LOG, "dashboard.token", daemon.GOOD_CONFIG):
            assert daemon.file(name).stat().st_mode & 0o777 == 0o600
        assert daemon.running().dashboard_token not in daemon.file(daemon.LOG).read_text()

        [worker] = front.children()
        front.kill()
        until(lambda: gone(worker) and gone(front))
    assert daemon.file(daemon.INFO).exists()
    assert daemon.running() is None


def test_address_tls_and_mdns_follow_the_config_and_a_failed_move_goes_back():
    configure()
    with running_daemon(TOKENOPS_LISTEN="") as first:
        pid = daemon.running().pid
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            configure(listen=address)
            assert address in until(lambda: blockers().get("listen_failed"))
            assert httpx.get(f"{first.url}/healthz").status_code == 200

        mdns = {"enabled": True, "instance_name": f"desk {pid}"}
        configure(listen=address, tls={"enabled": True}, mdns=mdns)
        until(lambda: "listen_failed" not in blockers())
        info = daemon.running()
        assert (info.pid, info.url) == (pid, f"https://{address}")
        trusted = ssl.create_default_context(cafile=info.certificate)
        assert httpx.get(f"{info.url}/healthz", verify=trusted).status_code == 200
        assert client.get("/api/status", seconds=60)["daemon"]["state"] == "running"
        with pytest.raises(httpx.ConnectError):
            httpx.get(f"{first.url}/healthz")

        with Zeroconf(interfaces=["127.0.0.1"]) as asker:
            kind = "_tokenops._tcp.local."
            found = asker.get_service_info(kind, f"desk {pid}.{kind}", timeout=10_000)
        assert found.server == "tokenops.local."
        assert [f"{ip}:{found.port}" for ip in found.parsed_addresses()] == [address]


def test_it_stores_history_unasked_though_the_price_list_fails(home):
    write(home / CLAUDE / "s1.jsonl", claude_reply("m1"))
    with serving(reply(status="404 Not Found")) as (url, asked):
        configure(pricing={"sources": {"litellm": url, "models_dev": url}})
        on = {"TOKENOPS_PRICING_REFRESH_DISABLED": "", "TOKENOPS_STORAGE_BACKGROUND_REFRESH": ""}
        with running_daemon(**on):
            until(lambda: {"prices", "refresh"} <= daemon.health().tasks.keys())
            found = status.build(NoOptions())
    [blocker] = found.blockers
    assert (blocker.kind, "404" in blocker.cause, asked) == ("task_failed", True, ["/"])
    assert found.refreshed_at is not None
    assert list(home.glob(".tokenops/lake/turns/*/rows.parquet"))


def test_an_upgrade_takes_over_and_a_stop_lets_a_request_finish(tmp_path):
    script = Path(sys.executable).with_name("tokenops").read_text()
    for version in ("old", "new"):
        (tmp_path / version).mkdir()
        mark = f"__import__('os').environ['RELEASE'] = {version!r}"
        (tmp_path / version / "tokenops").write_text(script.replace("\n", f"\n{mark}\n", 1))
        (tmp_path / version / "tokenops").chmod(0o755)
    (link := tmp_path / "tokenops").symlink_to(tmp_path / "old/tokenops")

    def release():
        with suppress(psutil.Error):
            return next((each.environ().get("RELEASE") for each in front.children()), None)
        return None

    with running_daemon([link, "start"]):
        front = psutil.Process(daemon.running().pid)
        until(lambda: release() == "old")
        link.unlink()
        link.symlink_to(tmp_path / "new/tokenops")
        configure(log={"format": "json"})  # wakes it sooner than its next look
        until(lambda: "upgraded" in daemon.file(daemon.LOG).read_text())
        until(lambda: release() == "new" and service.status().answers)

        info = daemon.running()
        with socket.create_connection(("127.0.0.1", Address(info.addr).port)) as line:
            head = f"Host: localhost\r\nAuthorization: Bearer {info.dashboard_token}"
            line.sendall(f"GET /api/spend/summary HTTP/1.1\r\n{head}\r\n\r\n".encode())
            assert daemon.healthy(info, 30)  # so the request before it has been read
            front.terminate()
            assert line.recv(1024).startswith(b"HTTP/1.1 200")
        until(lambda: gone(front))
    assert not daemon.file(daemon.INFO).exists()
    assert json.loads(daemon.file(daemon.LOG).read_text().splitlines()[-1])["message"] == "Stopped."
