"""What `refresh` works out for the end-of-turn hook, and the answers that findings honour."""

import math
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ..guards import state
from ..guards.payload import moment
from ..settings import notes, places
from ..settings.files import write_file
from ..settings.thresholds import tips

if TYPE_CHECKING:
    from .runner import Run

ANOMALY_ANSWERS = ("coach", "anomalies")  # a note of what is closed, and until when


class Derived(msgspec.Struct, frozen=True):
    """The session budget, with the figures that it was read from."""

    usd: int = tips.DEFAULT_BUDGET_USD
    percentile: int | None = None  # None while there are too few sessions, and the default stands
    percentile_usd: float | None = None
    sessions: int = 0
    days: int = tips.BUDGET_DAYS
    held_from_usd: int | None = None  # what it would be with no limit on a move
    previous_usd: int | None = None
    derived_on: date | None = None


def derived_budget() -> Derived:
    try:
        return msgspec.json.decode(notes.content(places.data(*tips.BUDGET_FILE)), type=Derived)
    except msgspec.DecodeError:
        return Derived()


def next_budget(
    last: Derived, today: date, sessions: int, percentile: int, percentile_usd: float | None
) -> Derived:
    if sessions < tips.FEWEST_SESSIONS or percentile_usd is None:
        return Derived(sessions=sessions, derived_on=today)
    usd = wanted = min(max(int(percentile_usd + 0.5), tips.LEAST_BUDGET_USD), tips.MOST_BUDGET_USD)
    if previous := last.usd if last.percentile else None:
        move = math.floor(previous * tips.MOST_MOVE_PERCENT / 100)
        usd = min(max(wanted, previous - move), previous + move)
    return Derived(
        usd,
        percentile,
        round(percentile_usd, 2),
        sessions,
        held_from_usd=wanted if wanted != usd else None,
        previous_usd=previous,
        derived_on=today,
    )


def derive_budget(run: "Run") -> None:
    """Weekly, or daily until there are enough sessions."""
    last, today = derived_budget(), run["now"].date()
    lasts = timedelta(tips.BUDGET_LASTS_DAYS if last.percentile else 1)
    if last.sessions and last.derived_on and timedelta() <= today - last.derived_on < lasts:
        return
    usual = run["usual_session"].select("sessions", "percentile", "percentile_usd").collect()
    _write(tips.BUDGET_FILE, next_budget(last, today, *usual.row(0)))


def note_limits(run: "Run") -> None:
    """The budgets' windows that are at or past a threshold."""
    limits = [
        {key: row[key] for key in ("name", "window", "state", "used_percent")}
        | {"resets_at": row["resets_at"].timestamp()}
        for row in run["budget_windows"].collect().to_dicts()
        if row["state"] in ("warning", "critical", "exceeded")
    ]
    if limits != notes.read(places.data(*tips.LIMITS_FILE)).get("limits", []):
        _write(tips.LIMITS_FILE, {"limits": limits})


def anomaly_answers(now: datetime) -> list[str]:
    """The ids, patterns and kinds of finding that are closed."""
    note = state.read(*ANOMALY_ANSWERS)
    return [key for key in note if (moment(note, key) or 0) > now.timestamp()]


def _write(place: tuple[str, str], value: object) -> None:
    write_file(Path(places.data(*place)), msgspec.json.encode(value))
