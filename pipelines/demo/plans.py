"""The demo's Claude plan, its windows as the status line spools them, a balance and a budget."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...settings import paths
from ...settings.config import config_path
from ...settings.sign_ins import account_at
from ...settings.thresholds.windows import POLLED
from ..readers.rows import millis
from .conversation import MINUTE
from .files import Record, spool
from .work import Session, Turn

SIGN_IN = {
    "accountUuid": "demo-account",
    "organizationUuid": "demo-organization",
    "organizationType": "claude_max",
    "organizationRateLimitTier": "default_claude_max_5x",
}
CONFIG = """\
budgets:
  - {name: agents, basis: equivalent, window: monthly, limit_usd: 250}
optimizer:
  smart_routing:
    models: {anthropic: [claude-haiku-5-5, claude-sonnet-5-6, claude-opus-5-6]}
"""
PREPAID: Record = {
    **{"type": "readings", "harness": POLLED, "source": "xai-account", "account": "demo"},
    **{"provider": "xai", "series": "xai", "unit": "USD"},
}
AMOUNTS: list[Record] = [
    {"id": "balance", "kind": "balance", "amount": 36.75},
    {"id": "spend", "kind": "spend", "amount": 13.25, "amount_usd": 13.25, "period": "in 30 days"},
]
SESSION, WEEK = 300, 10_080
FULLEST_PERCENT = {SESSION: 85, WEEK: 72}  # the allowances are whatever makes these the peaks
WEIGHTS = {"opus": 1.0, "sonnet": 0.5, "haiku": 0.05}


class Charge(NamedTuple):
    at: int
    session_id: str
    resets_at: int
    used: float  # of the window so far, in weighted tokens


def write(work: list[Session], now: datetime) -> list[Record]:
    """Into the process's own home, returning the readings. The week opened two days ago."""
    Path.home().joinpath(".claude.json").write_bytes(msgspec.json.encode({"oauthAccount": SIGN_IN}))
    config_path().parent.mkdir(parents=True)
    config_path().write_text(CONFIG, encoding="utf-8")
    turns = [
        (turn, session)
        for session in work
        if session.agent == "claude-code"
        for prompt in session.prompts
        for turn in prompt.turns
    ]
    turns.sort(key=lambda pair: pair[0].at)
    opened = (now - timedelta(days=2)).replace(hour=20, minute=0, second=0, microsecond=0)
    account = account_at("claude-code", str(paths.claude_dir()))
    readings = [
        reading
        for minutes in FULLEST_PERCENT
        for reading in _readings(list(_charges(turns, minutes, millis(opened))), minutes, account)
    ]
    at = millis(now) - 4 * MINUTE
    amounts = [PREPAID | each | {"at": at, "polled_at": at} for each in AMOUNTS]
    readings.sort(key=itemgetter("at"))
    spool(sorted(readings + amounts, key=itemgetter("at")))
    return readings


def _charges(
    turns: list[tuple[Turn, Session]], minutes: int, a_week_opens: int
) -> Iterator[Charge]:
    """Weeks follow one another. A session window opens with the first turn after the last."""
    length, resets_at, used = minutes * MINUTE, 0, 0.0
    for turn, session in turns:
        if turn.at >= resets_at:
            gone = (turn.at - a_week_opens) % length if minutes == WEEK else turn.at % MINUTE
            resets_at, used = turn.at - gone + length, 0
        used += turn.weight * WEIGHTS[session.model.split("-")[1]]
        yield Charge(turn.at, session.parent_id or session.id, resets_at, used)


def _readings(charges: list[Charge], minutes: int, account: str) -> Iterator[Record]:
    """A figure is a whole percent, and is spooled when it changes."""
    scale, last = FULLEST_PERCENT[minutes] / max(charge.used for charge in charges), None
    same: Record = {"type": "readings", "harness": "claude-code", "account": account}
    same |= {"source": "claude-code-statusline", "provider": "anthropic", "kind": "window"}
    same |= {"series": "claude", "window_minutes": minutes}
    for at, session_id, resets_at, used in charges:
        figure = {"used_percent": round(used * scale), "resets_at": resets_at}
        if figure != last:
            last = figure
            yield same | {"id": f"{at:x}-{minutes}", "at": at, "session_id": session_id} | figure
