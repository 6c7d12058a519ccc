"""The Dask cluster that a fleet's report runs on: the one named, or one on this machine."""

import logging
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster
from distributed.comm import inproc
from distributed.system import MEMORY_LIMIT

from ...settings.errors import TokenOpsError

LOOPBACK = "127.0.0.1"
HELD_BYTES = 256 << 20  # of results for each local thread. The rest wait on disk
THREAD_BYTES = 1 << 30  # a machine with many cores and little memory gets fewer threads
WAIT_SECONDS = 30


@contextmanager
def cluster_at(address: str | None) -> Generator[Any]:
    with ExitStack() as held:
        client = _joined(address, held) if address else _started(held)
        try:
            yield client
        except KilledWorker:
            raise TokenOpsError(
                "Workers died again and again on the same lakes, most likely for lack of memory. "
                "Give them more, or ask for a shorter period."
            ) from None


def _started(held: ExitStack) -> Any:
    """Threads of this process, since whoever reaches a scheduler's port can run code on it.

    TLS would guard a port, but from Python 3.12 one peer's leaving can break the others' streams.
    """
    threads = max(1, min(CPU_COUNT, MEMORY_LIMIT // THREAD_BYTES))
    settings = {
        "temporary-directory": held.enter_context(TemporaryDirectory(prefix="tokenops-fleet-")),
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.memory.target": min(0.6, HELD_BYTES * threads / MEMORY_LIMIT),
        "distributed.worker.profile.enabled": False,
    }
    held.enter_context(dask.config.set(settings))
    vars(inproc.global_manager)["_ip"] = LOOPBACK  # or it asks for a route to the internet
    cluster = LocalCluster(
        processes=False,
        n_workers=1,
        threads_per_worker=threads,
        memory_limit=MEMORY_LIMIT,
        worker_dashboard_address=f"{LOOPBACK}:0",
        dashboard_address=None,  # pyright: ignore[reportArgumentType]
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )
    client = held.enter_context(Client(held.enter_context(cluster), set_as_default=False))
    # Dask opens a port for a dashboard even when it has none.
    client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.http_server.stop())
    client.run(lambda dask_worker: dask_worker.http_server.stop())
    return client


def _joined(address: str, held: ExitStack) -> Any:
    try:
        client: Any = held.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError:
        raise TokenOpsError(f"The Dask scheduler at {address} has no worker.") from None
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise TokenOpsError(f"Cannot reach a Dask scheduler at {address}: {error}.") from None
    for package in ("tokenops", "polars"):  # hashes of ids must agree, and so must the stages
        found: Any = client.run(version, package, on_error="return")
        found[address] = _on_scheduler(client, package)
        if others := sorted(name for name, each in found.items() if each != version(package)):
            raise TokenOpsError(
                f"{others[0]} does not have {package} {version(package)}, as this machine does. "
                "Install the same on the scheduler and on every worker."
            )
    return client


def _on_scheduler(client: Any, package: str) -> str | None:
    try:
        return client.run_on_scheduler(version, package)
    except ImportError:
        return None
