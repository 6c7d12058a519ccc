from collections.abc import Iterator

from rich.console import RenderableType

from ...coach.answers import ANOMALY, Answered
from ...coach.records import QUOTA
from ..views.parts import local_time


def view(done: Answered) -> Iterator[RenderableType]:
    until, finding = local_time(done.until), done.kind == ANOMALY
    what = done.id if finding else f"the tip {done.about}"
    if done.answer == "snooze" and done.kind == QUOTA:
        yield f"Snoozed {what}. A window that runs out or is used up will still be announced."
    elif done.answer == "snooze":
        waiting = "unusual-spend findings" if finding else "tips like it"
        yield f"Snoozed {what}: {waiting} wait until {until}."
    else:
        noted = f"Noted {what} as {'seen' if done.answer == 'ack' else 'expected'}"
        if not finding:
            yield f"{noted}: that session gets no more of its kind."
        elif done.until:
            yield f"{noted}: the same pattern is not flagged until {until}."
        else:
            yield f"{noted}, and took it off the findings."
