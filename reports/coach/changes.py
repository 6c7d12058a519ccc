"""Setting the coach and answering its tips, for the command line and for programs."""

from datetime import timedelta

from msgspec.structs import replace

from ...coach import answers
from ...coach.answers import Answered
from ...settings.clock import last_days
from ...settings.config import Config, load_config
from ...settings.errors import Refused, TokenOpsError
from ...settings.sections.coach import DELIVERIES, PRESETS, RUNGS, Answer, Coach, Coaching, rungs
from ...settings.thresholds.tips import SNOOZE_HOURS
from ..answer import opened
from .change_options import CoachChange
from .coach_set import CoachSet, change, delivery_decides

ANOMALY_DAYS = 35
BINDING = ("ask", "autonomous")  # the rungs at which a hook holds the agent to something


def check_coach(options: CoachChange, *, actor: str) -> None:
    """Over MCP the user confirms it. The API's token alone does not show that they agree."""
    if actor != "api":
        return
    config = load_config()
    before, after = rungs(config.coach, config.coaching), rungs(_asked(options, config), Coaching())
    for power, rung in before.items():
        if rung in BINDING and RUNGS.index(after[power]) < RUNGS.index(rung):
            raise Refused(
                f"That would lower the coach's {power} power from {rung} to {after[power]}. "
                f"The user can run `{options.command()}` in a terminal."
            )


def _asked(options: CoachChange, config: Config) -> Coach:
    start = PRESETS[options.preset].coach if options.preset else config.coach
    level = config.coaching.delivery
    if level and not options.preset and delivery_decides(config):
        start = DELIVERIES[level]
    own = {options.power: options.rung} if options.power else {}
    autonomy = options.autonomy or start.autonomy
    return replace(start, autonomy=autonomy, powers=replace(start.powers, **own))


def coach(options: CoachChange, *, actor: str) -> CoachSet | Answered:
    if options.tip:
        snooze = timedelta(minutes=options.snooze_minutes or SNOOZE_HOURS * 60)
        return answer(options.tip, options.tip_id, snooze, actor=actor)
    return change(
        preset=options.preset,
        autonomy=options.autonomy,
        own={options.power: options.rung} if options.power and options.rung else None,
        verbosity=options.verbosity,
        holdout=options.held_percent(),
        actor=actor,
    )


def answer(given: Answer, target: str | None, snooze: timedelta, *, actor: str) -> Answered:
    if target and target.startswith(f"{answers.ANOMALY}-"):
        return answers.answer_anomaly(given, target, _pattern(target), snooze, actor=actor)
    return answers.answer_tip(given, target, snooze, actor=actor)


def _pattern(finding_id: str) -> str | None:
    with opened(("turns", "readings"), last_days(ANOMALY_DAYS)) as context:
        found = dict(context.run["anomaly_patterns"].select("id", "pattern").collect().iter_rows())
    if finding_id not in found:
        known = f"Those there are: {', '.join(found)}." if found else "There are none now."
        raise TokenOpsError(f"No unusual-spend finding has the id {finding_id!r}. {known}")
    return found[finding_id]
