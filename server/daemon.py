"""`tokenops start`: the application and the schedule, kept in step with the config."""

import asyncio
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import AsyncExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from ..settings import clock, daemon, paths
from ..settings.config import LAST_GOOD, Config, checked_config, load_config
from ..settings.errors import TokenOpsError
from ..settings.files import private_folder, write_file
from ..settings.sections.daemon import Address
from ..wiring.launcher import launcher
from . import logs, mdns
from .answers import Answers
from .app import create_app
from .listener import Place, listening
from .proxy.relay import Proxy
from .schedule import Schedule
from .tasks import TASKS

log = logging.getLogger("tokenops")


def serve() -> None:
    """Until SIGTERM or Ctrl-C. After an upgrade the new version takes over this process."""
    program = launcher()
    with _only_copy():
        os.environ[LAST_GOOD] = str(daemon.file(daemon.GOOD_CONFIG))
        logs.apply(load_config().log)
        with asyncio.Runner(loop_factory=_loop) as runner:
            upgraded = runner.run(_run(program))
    if upgraded:
        os.execv(program[0], [*program, "start"])


def _loop() -> asyncio.AbstractEventLoop:
    from uvicorn.loops.auto import auto_loop_factory

    return auto_loop_factory(use_subprocess=True)()


@contextmanager
def _only_copy() -> Generator[None]:
    private_folder(paths.data_dir())
    lock = FileLock(daemon.file(daemon.LOCK), mode=0o600)
    try:
        lock.acquire(timeout=0.5)  # `status` holds it for an instant
    except Timeout:
        where = f" at {other.local_url} (pid {other.pid})" if (other := daemon.running()) else ""
        raise TokenOpsError(f"A daemon is already running{where}, and one is enough.") from None
    try:
        daemon.file(daemon.INFO).unlink(missing_ok=True)
        yield
    finally:
        daemon.file(daemon.INFO).unlink(missing_ok=True)
        lock.release()


async def _run(program: list[str]) -> bool:
    """Whether it stopped for an upgrade."""
    async with Answers() as answers:
        running, loop = Daemon(answers, program), asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(running.stop))
        return await running.run()


class Daemon:
    def __init__(self, answers: Answers, program: list[str]) -> None:
        self.answers, self.program, self.stopping = answers, program, False
        self.schedule, self.installed = Schedule(TASKS, answers), _installed(program)
        self.faults = self.schedule.health.faults
        self.info = daemon.DaemonInfo(
            url="",  # these four are known once it listens
            local_url="",
            addr="",
            tls=False,
            pid=os.getpid(),
            started_at=clock.now(),
            dashboard_token=daemon.token(),
            version=daemon.build(),
            supervised=bool(os.environ.get(daemon.SUPERVISED)),
        )
        self.warming = asyncio.create_task(answers.read("server.work.warm"))
        api = create_app(answers, token=self.info.dashboard_token, ready=self.warming.done)
        self.app = Proxy(api)
        self.listener, self.announcer = AsyncExitStack(), AsyncExitStack()
        self.place: Place | None = None  # where it listens
        self.tried: Config | None = None  # the config that it last tried to move for
        self.announced: object = None  # what mDNS was last given
        self.good_config: bytes | None = None  # the copy that is saved for a restart

    def stop(self) -> None:
        self.stopping = True
        self.answers.settings_changed.set()

    async def run(self) -> bool:
        try:
            saved_faults = None
            while not self.stopping:
                self.answers.settings_changed.clear()
                config = self._config()
                logs.apply(config.log)
                await self._listen(config)
                await self._announce(config)
                if self.faults != saved_faults:
                    saved_faults = dict(self.faults)
                    await self.schedule.save()
                if await asyncio.to_thread(self._upgraded):
                    log.info("TokenOps was upgraded. Starting the new version.")
                    return not self.stopping
                wait = await self.schedule.start_due(config)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.answers.settings_changed.wait(), wait)
            return False
        finally:
            self.warming.cancel()
            await self.announcer.aclose()
            await self.listener.aclose()
            await self.app.close()
            await self.schedule.stop()
            log.info("Stopped.")

    @contextmanager
    def _noting(self, setting: str) -> Generator[None]:
        """A failure is logged once, and shown by `status` until a later try succeeds."""
        try:
            yield
        except (TokenOpsError, OSError) as error:
            if self.faults.get(setting) != str(error):
                log.error("%s", error)
            self.faults[setting] = str(error)
        else:
            self.faults.pop(setting, None)

    def _config(self) -> Config:
        with self._noting("config"):
            _, content = checked_config()
            if content != self.good_config:
                write_file(daemon.file(daemon.GOOD_CONFIG), content)
                self.good_config = content
        return load_config()

    async def _listen(self, config: Config) -> None:
        """A move that fails goes back. It is tried again when the config next changes."""
        wanted, old = Place.of(config), self.place
        if old is None:
            await self._open(wanted)
        elif wanted == old:
            self.faults.pop("listen", None)
        elif config != self.tried:
            await self.listener.aclose()
            with self._noting("listen"):
                await self._open(wanted)
            if self.place != wanted:
                await self._open(old._replace(listen=Address(self.info.addr)))
                self.place = old
        self.tried = config

    async def _open(self, place: Place) -> None:
        self.info = await self.listener.enter_async_context(listening(self.app, place, self.info))
        self.place = place
        log.info("Listening at %s.", self.info.url)

    async def _announce(self, config: Config) -> None:
        """The addresses are looked up each time, as a laptop wakes on another network."""
        addresses = mdns.interfaces(config.mdns, self.info)
        wanted = (addresses, config.mdns, self.info)
        if wanted != self.announced or "mdns" in self.faults:
            self.announced = wanted
            with self._noting("mdns"):
                await self.announcer.aclose()
                if addresses:
                    await self.announcer.enter_async_context(mdns.announcing(*wanted))

    def _upgraded(self) -> bool:
        """Not until the new version starts: an installer may be half way through."""
        if _installed(self.program) == self.installed:
            return False
        with suppress(OSError, subprocess.SubprocessError):
            check = [*self.program, "version"]
            return subprocess.run(check, capture_output=True, timeout=30).returncode == 0
        return False


def _installed(program: list[str]) -> tuple[str, ...]:
    """An upgrade changes the build in place, or points the launcher at another folder."""
    return os.path.realpath(program[0]), os.path.realpath(sys.executable), daemon.build()
