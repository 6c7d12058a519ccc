"""What makes a day's spend unusual. `docs/unusual-spend.md` has the study behind these figures."""

from ..cuts import HISTORY_DAYS

# In order of rank: a day has one finding.
MEASURES = {"spend": "billed_usd", "usage": "api_equivalent_usd"}
FEWEST_DAYS = 10
LEAST_RISE_USD = 5
LEAST_RISE_PERCENT = 25

BAND_PERCENT = 95
LEVEL_SMOOTHING = 0.07
TREND_SMOOTHING = 0.05
LEAST_SPREAD = 0.1  # on the log scale, so about 10%: days that never vary still get a band
LOWEST_SPREADS = 2.0  # how far below the typical day an idle one can pull
FEWEST_WORKED_DAYS = 5  # with fewer there is no typical day, and zeros are fitted as they are
FEWEST_WORKED_WEEKEND_DAYS = 4
WEEKEND_QUIETER_TIMES = 1.5  # some two days are always the quietest, if only by chance

DRIVERS_PER_DIMENSION = 3
CAUSE_PERCENT = 60  # of the rise
RARE_MODEL_PERCENT = 20  # of earlier tokens, at most
TAKEOVER_PERCENT = 40  # of the day's tokens, at least
PRICIER_TIMES = 1.5

DEFINITION = (
    "A day, today or yesterday, whose billed spend or API value is above the "
    f"{BAND_PERCENT}% band of its forecast, and at least ${LEAST_RISE_USD} and "
    f"{LEAST_RISE_PERCENT}% above the forecast itself. The forecast is Holt's method over the "
    f"{HISTORY_DAYS} days before. It is fitted on a log scale, because days differ by a factor "
    "and not by a sum, and a quiet weekend, on whichever days, has a level of its own. An idle "
    "day is a zero, but pulls no harder than a slow day, so coming back from a holiday is not "
    f"unusual. A day is judged only with {FEWEST_DAYS} days of history before it."
)
