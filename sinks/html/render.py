"""Reports as HTML: the page's sections, and the checkup as one file."""

import re
from datetime import datetime, timedelta
from typing import Any

from ...reports import money, words
from ...reports.answer import answer
from ...reports.budgets import words as budget_words
from ...reports.plans import cards, headroom_view, meters, window_words
from ...reports.plans.headroom import seat_name
from ...reports.registry import report_named
from ...reports.spend import waste_words
from ...reports.spend.plans_view import multiple
from ...reports.views import parts
from ...reports.work.checkup import Checkup
from ...settings import clock, periods
from ...settings.config import load_config
from ...settings.cuts import CUTS
from ...settings.sections.coach import PRESETS, preset_in_effect
from ...settings.thresholds.commits import REASONS
from ...settings.thresholds.risk import HIGH_PERCENT, MEDIUM_PERCENT
from ...settings.thresholds.waste import CLASSES
from . import charts
from .templating import environment


def section(name: str, days: int) -> str:
    """The macro of that name in sections.html, which asks for the reports that it shows."""
    since = clock.now().astimezone(periods.zone()).date() - timedelta(days - 1)
    return str(getattr(TEMPLATES.get_template("sections.html").module, name)(str(since)))


def checkup_file(result: Checkup) -> str:
    """To be passed on, so it holds no path: not the warnings' and not the instruction files'."""
    return TEMPLATES.get_template("checkup.html").render(result=result)


def _report(command: str, **options: Any) -> Any:
    report = report_named(command)
    return answer(report, report.options(**options))


def _tags() -> list[str]:
    rules = load_config().allocation.rules
    tags = (name for name, cut in CUTS.items() if cut.tag)
    return [tag for tag in tags if any(getattr(rule.tags, tag) for rule in rules)]


def _preset() -> str | None:
    config = load_config()
    return preset_in_effect(config.coach, config.coaching)


def _risk(used_percent: float | None) -> str:
    used = used_percent or 0
    return "high" if used >= HIGH_PERCENT else "medium" if used >= MEDIUM_PERCENT else "low"


def _local(moment: datetime, pattern: str = "{day} %b %H:%M") -> str:
    at = moment.astimezone(periods.zone())
    return at.strftime(pattern).format(day=at.day)


def _pathless(text: str) -> str:
    """A local model can be named by its file, of which only the last part is kept."""
    return re.sub(r"(?<![\w.])(?:[A-Za-z]:|~)?[/\\].*[/\\]", "", text)


TEMPLATES = environment(
    report=_report,
    tags=_tags,
    preset=_preset,
    risk=_risk,
    local=_local,
    pathless=_pathless,
    amount=money.amount,
    rate_line=money.rate_line,
    count=words.count,
    tokens=words.tokens,
    dollars=words.dollars,
    left=window_words.left,
    percent=waste_words.percent,
    whole_percent=words.whole_percent,
    window_name=waste_words.window_name,
    agent_label=parts.agent_label,
    seat_name=seat_name,
    multiple=multiple,
    spend_words=headroom_view.spend_words,
    budget_words=budget_words,
    cards=cards,
    charts=charts,
    meters=meters,
    CLASSES=CLASSES,
    CUTS=CUTS,
    PRESETS=PRESETS,
    REASONS=REASONS,
)
