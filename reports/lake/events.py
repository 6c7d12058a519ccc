"""How often each kind of event happened."""

from dataclasses import dataclass
from datetime import datetime

from ...settings.clock import Window
from ..answer import Context
from .options import EventsOptions


@dataclass(frozen=True, slots=True)
class Kind:
    kind: str
    count: int
    last_at: datetime


@dataclass(frozen=True, slots=True)
class Events:
    window: Window
    kinds: list[Kind]
    warnings: list[str]


def build(options: EventsOptions, context: Context) -> Events:
    return Events(context.run.window, context.run.rows("event_counts", Kind), context.warnings)
