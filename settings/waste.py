"""The classes of avoidable usage, and how a plan's window is sized."""

SIZING_DAYS = 35
SIZING_READ_DAYS = SIZING_DAYS + 7  # a weekly window that ended at their start
LEAST_PEAK_PERCENT = 5
