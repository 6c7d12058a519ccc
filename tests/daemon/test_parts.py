"""The cache, the worker, the schedule and the certificate, each on its own."""

import asyncio
import os
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from cryptography import x509
from uvicorn.loops.auto import auto_loop_factory

from support import NOW
from tokenops.server import cache, certificate, chores, mdns, worker
from tokenops.server.schedule import Schedule
from tokenops.server.tasks import Task
from tokenops.settings import clock, daemon
from tokenops.settings.config import Config, load_config
from tokenops.settings.errors import TokenOpsError, UsageError
from tokenops.settings.sections.daemon import Mdns, Tls


@pytest.mark.parametrize(
    ("steps", "seen"),
    [
        pytest.param("ask 29 ask", [1, 1], id="kept while nothing changes"),
        pytest.param("ask change 1 ask", [1, 1], id="served just after a change"),
        pytest.param("ask change 1.5 ask", [1, 2], id="but not for long"),
        pytest.param("ask change 1 change 0.5 ask", [1, 2], id="counted from the first change"),
        pytest.param("ask drop ask", [1, 2], id="never after a write"),
        pytest.param("ask 3600 ask", [1, 2], id="nor after sleep"),
        pytest.param("ask -60 ask", [1, 2], id="nor when the clock is set back"),
        pytest.param("ask ask change renew ask", [1, 1, 2], id="one in use is renewed unasked"),
        pytest.param("ask ask change 5 ask", [1, 1, 1], id="and served until that is done"),
        pytest.param("ask ask change" + " 9 ask" * 4, [1] * 5 + [2], id="for half a minute"),
        pytest.param("ask change renew ask", [1, 1], id="one asked for once is not"),
        pytest.param("slow ask ask change renew ask", [1, 1, 1], id="nor a slow one"),
        pytest.param("slow ask ask change 5 ask", [1, 1, 2], id="which is then waited for"),
        pytest.param("ask ask 11 change renew ask", [1, 1, 1], id="nor one no longer in use"),
        pytest.param("ask 60 ask change renew ask", [1, 2, 2], id="nor one asked for each minute"),
    ],
)
def test_how_long_an_answer_is_served(steps, seen):
    async def play():
        now, made, got = [0.0], [], []
        kept = cache.Cache(asyncio.Lock(), lambda: now[0])

        async def make():
            now[0] += steps.startswith("slow")
            made.append(None)
            return len(made)

        for step in steps.removeprefix("slow").split():
            if step == "ask":
                got.append(await kept.get("key", make))
            elif step == "renew":
                await kept.renew_hot()
            elif step in ("change", "drop"):
                kept.outdate() if step == "change" else kept.drop()
            else:
                now[0] += float(step)
        return got

    assert asyncio.run(play()) == seen


def test_callers_share_one_try_and_a_change_during_it_still_counts():
    async def play():
        now, made = [0.0], []
        kept = cache.Cache(asyncio.Lock(), lambda: now[0])

        async def make():
            made.append(None)
            await asyncio.sleep(0)
            kept.outdate()
            return len(made)

        together = await asyncio.gather(*(kept.get("key", make) for _ in range(20)))
        now[0] += 2
        return set(together), await kept.get("key", make)

    assert asyncio.run(play()) == ({1}, 2)


def test_an_answer_in_use_does_not_wait_for_a_slow_report_nor_hide_a_failure():
    async def play():
        now, broken, finish = [0.0], [], asyncio.Event()
        kept = cache.Cache(asyncio.Lock(), lambda: now[0])

        async def quick():
            if broken:
                raise TokenOpsError("The lake is damaged.")
            return "quick"

        await kept.get("quick", quick)
        await kept.get("quick", quick)
        slow = asyncio.create_task(kept.get("slow", finish.wait))
        await asyncio.sleep(0)
        kept.outdate()
        now[0] += 5
        assert await asyncio.wait_for(kept.get("quick", quick), 30) == "quick"

        broken.append(True)
        finish.set()
        await slow
        await kept.renew_hot()
        with pytest.raises(TokenOpsError, match="damaged"):
            await kept.get("quick", quick)

    asyncio.run(play())


def workers():
    live = (p for p in psutil.Process().children() if p.status() != psutil.STATUS_ZOMBIE)
    return [each for each in live if "tokenops.server.work" in each.cmdline()]


def test_the_worker_passes_errors_on_and_is_replaced_when_lost_or_large(monkeypatch):
    async def play():
        async with worker.Worker() as one:
            with pytest.raises(UsageError, match="no option 'colour'"):
                await one.call("server.work.report", "version", {"colour": 1}, False)
            with pytest.raises(RuntimeError, match="TypeError"):
                await one.call("settings.paths.tilde")
            assert await one.call("pipelines.aside.can_fork") is False
            [first] = workers()

            os.mkfifo(stuck := Path.home() / "pipe")
            opening = one.call("pipelines.readers.blocks.open_bytes", str(stuck))
            waiting = asyncio.create_task(opening)
            await asyncio.sleep(0)
            first.kill()
            with pytest.raises(worker.WorkerLost):
                await waiting

            monkeypatch.setattr(worker, "MOST_BYTES", 1)
            assert await one.call("settings.paths.tilde", Path.home() / "a") == "~/a"
            assert workers() == []

    asyncio.run(play())


def test_a_worker_whose_pipe_broke_first_is_still_reported_lost():
    async def play():
        async with worker.Worker() as one:
            await one.call("settings.paths.data_dir")
            workers()[0].suspend()  # or it would end, and be replaced unseen
            one._process.stdin.close()  # as the loop does, before it learns that the process ended
            await one._process.stdin.wait_closed()
            with pytest.raises(worker.WorkerLost):
                await one.call("settings.paths.data_dir")

    with asyncio.Runner(loop_factory=auto_loop_factory(use_subprocess=True)) as runner:
        runner.run(play())


def test_tasks_run_by_the_wall_clock_and_one_that_fails_stops_no_other(monkeypatch):
    now, ran = [NOW.timestamp()], []

    async def good(_):
        ran.append("hourly")

    async def bad(_):
        ran.append("daily")
        raise TokenOpsError("No luck with sk-ant-0123456789abcdef.\nMore.")

    monkeypatch.setattr(chores, "refresh", good)
    monkeypatch.setattr(chores, "prices", bad)
    tasks = [
        Task("daily", "chores.prices", lambda _: timedelta(days=1)),
        Task("hourly", "chores.refresh", lambda _: timedelta(hours=1)),
        Task("off", "chores.refresh", lambda _: None),
    ]

    async def after(minutes):
        """Each look is by a new schedule, as after a restart."""
        now[0] += minutes * 60
        ran.clear()
        schedule = Schedule(tasks, SimpleNamespace(news=0), lambda: now[0])
        await schedule.start_due(Config())
        await schedule.start_due(Config())
        await schedule.finished()
        return sorted(ran)

    both = ["daily", "hourly"]
    seen = [asyncio.run(after(minutes)) for minutes in (0, 14, 1, 45, 5000, -60)]
    assert seen == [both, [], ["daily"], both, both, both]
    errors = {name: last.error for name, last in daemon.health().tasks.items()}
    assert errors == {"daily": "No luck with [redacted]", "hourly": None}


def test_a_certificate_is_kept_until_it_lacks_a_name_or_grows_old(monkeypatch):
    def made(*hostnames):
        path, key = certificate.pair(Tls(True, hostnames=list(hostnames)), ["127.0.0.1"])
        assert os.stat(key).st_mode & 0o777 == 0o600
        return x509.load_pem_x509_certificate(Path(path).read_bytes())

    first = made()
    assert made() == first
    named = made("desk.example")
    names = named.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {"desk.example", "localhost"} <= set(names.get_values_for_type(x509.DNSName))
    later = clock.real_seconds() + 500 * 86_400
    monkeypatch.setattr(clock, "real_seconds", lambda: later)
    assert made("desk.example") != named


def test_a_certificate_of_the_users_is_never_replaced(monkeypatch):
    tls = Tls(True)
    with monkeypatch.context() as patch:
        patch.setattr(certificate, "OURS", x509.Name.from_rfc4514_string("CN=mine"))
        path, key = map(Path, certificate.pair(tls, []))
    theirs = path.read_bytes()
    certificate.pair(tls, ["another.example"])
    key.write_text("not a key")
    with pytest.raises(TokenOpsError, match="Cannot use cert"):
        certificate.pair(tls, [])
    assert path.read_bytes() == theirs


@pytest.mark.parametrize(
    ("addr", "enabled", "announced"),
    [
        ("127.0.0.1:1", None, []),
        ("127.0.0.1:1", True, ["127.0.0.1"]),
        ("192.0.2.7:1", None, ["192.0.2.7"]),
        ("192.0.2.7:1", False, []),
        ("[::1]:1", None, []),
    ],
)
def test_mdns_is_for_the_address_listened_on(addr, enabled, announced):
    info = daemon.DaemonInfo("", "", addr, False, 1, NOW, "")
    assert mdns.interfaces(Mdns(enabled), info) == announced


@pytest.mark.parametrize(
    ("key", "text", "said"),
    [
        ("LISTEN", "7878", "a host and a port"),
        ("LISTEN", ":7878", "a host and a port"),
        ("LISTEN", "localhost:70000", "a host and a port"),
        ("WATCH_INTERVAL", "30s", "a minute or more"),
        ("PRICING_REFRESH_INTERVAL", "59m", "an hour or more"),
        ("SHUTDOWN_TIMEOUT", "soon", "a duration"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(key, text, said, monkeypatch):
    monkeypatch.setenv(f"TOKENOPS_{key}", text)
    with pytest.raises(UsageError, match=said):
        load_config()
