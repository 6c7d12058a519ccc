"""The daemon's desktop notifications about plans' windows."""

from msgspec import Struct

LEFT_PERCENTS = (20, 5, 0)  # a window alerts as it falls to each


class Alerts(Struct, frozen=True):
    enabled: bool = True
