"""The glance's findings alone."""

from dataclasses import dataclass
from datetime import datetime

from .answer import Context
from .findings import Finding
from .plans import glance
from .plans.glance_options import GlanceOptions
from .program_options import RecentOptions


@dataclass(frozen=True, slots=True)
class Findings:
    findings: list[Finding]
    sessions_analysed_at: datetime | None
    warnings: list[str]


def build(options: RecentOptions, context: Context) -> Findings:
    whole = glance.build(GlanceOptions(), context)
    return Findings(whole.findings, whole.sessions_analysed_at, whole.warnings)
