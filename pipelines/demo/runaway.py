"""A session that was left alone all of yesterday, on a test that never passed."""

from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from ..readers.rows import millis
from .conversation import MINUTE, Conversation
from .material import PROJECTS, uuid
from .work import Session

ATTEMPTS = 280


def runaway(rng: Random, now: datetime, code: Path) -> Session:
    """It stays within the one day, so that it is as unusual at any hour of the next."""
    start = (now - timedelta(days=1)).replace(hour=1, minute=10, second=0, microsecond=0)
    project = code / next(iter(PROJECTS))
    session = Session("claude-code", uuid(rng), project, "fix/flaky", "claude-opus-5-6", "high")
    Conversation(rng, session, millis(start)).loop(ATTEMPTS, 2 * MINUTE)
    return session
