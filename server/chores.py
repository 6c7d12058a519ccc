"""The daemon's own tasks."""

import asyncio
from datetime import UTC, datetime

from ..guards.boundaries.figures import holds_until
from .answers import Answers
from .worker import Worker, loaded


async def refresh(answers: Answers) -> None:
    await answers.refresh(if_due=True)


async def boundary_figures(answers: Answers) -> datetime:
    await answers.read("reports.boundaries.changes.renew_figures")
    return datetime.fromtimestamp(await asyncio.to_thread(holds_until), UTC)


async def prices(answers: Answers) -> None:
    await _apart("server.work.fetch_prices")
    answers.changed()


async def lake_sync(answers: Answers) -> None:
    await _apart("pipelines.lake.sync.exchange.sync")
    answers.changed()


async def vendors(answers: Answers) -> None:
    """A process is started only when a source is due. It waits for no report and no ingest."""
    polling = await loaded("pipelines.vendors.polling")
    if await asyncio.to_thread(polling.anything_due):
        await _apart("pipelines.vendors.polling.poll_due")
        answers.changed()


async def team_upload(answers: Answers) -> None:
    await _apart("sinks.team.uploading.sync")


async def team_boundaries(answers: Answers) -> None:
    governance = await loaded("sinks.team.governance")
    await asyncio.to_thread(governance.fetch_rules)


async def team_approvals(answers: Answers) -> None:
    governance = await loaded("sinks.team.governance")
    await asyncio.to_thread(governance.exchange_approvals)


async def opencode_plugin(answers: Answers) -> None:
    """An upgrade thus repairs the plugin with no new `hooks install`."""
    plugin = await loaded("wiring.opencode_plugin")
    await asyncio.to_thread(plugin.renew)


async def _apart(target: str) -> None:
    """In a worker of its own, so that a slow server holds up no report."""
    async with Worker() as own:
        await own.call(target)
