"""The shares of a limit from which the risk of running out is medium and high."""

MEDIUM_PERCENT = 60
HIGH_PERCENT = 80
