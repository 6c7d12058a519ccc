"""The daemon's own tasks."""

from .answers import Answers
from .worker import Worker


async def refresh(answers: Answers) -> None:
    await answers.refresh()


async def prices(answers: Answers) -> None:
    async with Worker() as own:  # a slow download must not hold up the reports
        await own.call("server.work.fetch_prices")
    answers.changed()
