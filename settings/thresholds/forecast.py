"""The fixed parameters of the forecasts of spend and of budgets."""

LEVEL_SMOOTHING = 0.6
TREND_SMOOTHING = 0.3
BAND_SIGMAS = 1.96
FEWEST_POINTS = 2
FEWEST_FOR_HOLT = 4
SPIKE_TIMES = 3  # the next dearest day
FEWEST_BESIDE_SPIKE = 5  # worked days
