"""When the coach gives a tip, and the two files that `refresh` leaves for its hook."""

from .. import notes, places

DEFAULT_BUDGET_USD = 50
LEAST_BUDGET_USD, MOST_BUDGET_USD = 10, 500
BUDGET_DAYS = 30
FEWEST_SESSIONS = 20
BUDGET_LASTS_DAYS = 7
MOST_MOVE_PERCENT = 25
FEWEST_ANSWERS = 3  # to budget tips; if half are `expected`, the p95 takes the p90's place
BUDGET_PERCENTS = (50, 75)  # and then each 100

FOLLOW_TURNS = 3
IGNORES_IN_A_ROW = 5
IGNORES_DAYS = 14
SNOOZE_HOURS = 4
EXPECTED_DAYS = 90

BUDGET_FILE = ("coach-hook", "session-budget.json")
LIMITS_FILE = ("coach-hook", "limits.json")


def session_budget(own: float | None = None) -> tuple[float, str]:
    """The budget of a session that starts now, and its source: own, p90, p95 or default."""
    if own and own != DEFAULT_BUDGET_USD:
        return own, "own"
    match notes.read(places.data(*BUDGET_FILE)):
        case {"usd": int(usd), "percentile": int(percentile)} if usd > 0:
            return usd, f"p{percentile}"
        case _:
            return DEFAULT_BUDGET_USD, "default"
