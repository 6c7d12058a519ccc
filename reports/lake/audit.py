"""The changes made to settings and data."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import polars as pl

from ...settings.clock import Window
from ..answer import Context
from .options import AuditOptions


@dataclass(frozen=True, slots=True)
class Entry:
    at: datetime
    action: str
    actor: str
    target: str
    detail: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Audit:
    window: Window
    entries: list[Entry]
    older: int  # how many more there are than `limit`
    warnings: list[str]


def build(options: AuditOptions, context: Context) -> Audit:
    wanted = {"kind": options.action, "actor": options.actor}
    log = context.run["audit_log"].filter(True, *(pl.col(c) == v for c, v in wanted.items() if v))
    rows = log.select("time", "kind", "actor", "target", "detail").collect().rows()
    shown = rows[: options.limit or None]
    entries = [
        Entry(at, kind, by, on, msgspec.json.decode(detail)) for at, kind, by, on, detail in shown
    ]
    return Audit(context.run.window, entries, len(rows) - len(shown), context.warnings)
