"""Time zones, and the spans of time that `--since` and `--until` name."""

import os
import re
import time as system
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING

from . import clock
from .errors import UsageError

if TYPE_CHECKING:
    from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LONGEST = timedelta(days=36_500)
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
ZONE_NAMES = "an IANA time zone such as Europe/Berlin or UTC"
BOUNDS = (
    "a duration (90m, 24h, 7d, 2w), a date (2026-03-15), "
    "an RFC 3339 time (2026-03-15T09:30:00Z), today, yesterday, month or all"
)
_PART = r"([0-9]+(?:\.[0-9]+)?)([smhdw]) ?"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"


def duration(text: str) -> timedelta | None:
    """The length of `90m` or `1h30m`. None if the text is no duration, or over a century."""
    if re.fullmatch("[0-9]+M", text):  # many tools read this as months
        return None
    if not re.fullmatch(f"(?:{_PART})+", text := text.lower()):
        return None
    seconds = sum(float(number) * UNIT_SECONDS[unit] for number, unit in re.findall(_PART, text))
    return timedelta(seconds=seconds) if seconds <= LONGEST.total_seconds() else None


def zone_name(text: str) -> str | None:
    """The zone's own spelling, which Polars insists on."""
    return _zone_names().get(text.strip().lower().replace(" ", "_"))


@cache
def _zone_names() -> dict[str, str]:
    import tzdata

    with open(os.path.join(tzdata.__path__[0], "zones"), encoding="ascii") as names:
        return {name.lower(): name for name in names.read().split()}


def zone(name: str | None = None) -> "ZoneInfo":
    """The option's zone, else the config's, else the system's. Its `key` is an IANA name."""
    from zoneinfo import ZoneInfo

    if name is None:
        from .config import load_config

        return ZoneInfo(load_config().timezone or _system_zone())
    if not (known := zone_name(name)):
        raise UsageError(f"--tz is {name!r}. Give {ZONE_NAMES}.")
    return ZoneInfo(known)


def _system_zone() -> str:
    variable = os.environ.get("TZ", "").removeprefix(":")
    if variable and not os.path.isabs(variable):
        name = "UTC" if variable.upper() == "UTC0" else variable
    elif variable:
        name = os.path.realpath(variable).rpartition("zoneinfo/")[2]
    else:
        name = _configured_zone() or ""
    if known := zone_name(name):
        return known
    if variable and not os.path.isabs(variable):
        raise UsageError(f"TZ is {variable!r}. Set it, or pass --tz, to {ZONE_NAMES}.")
    if not system.timezone and not system.daylight:  # a container often has no zone at all
        return "UTC"
    raise UsageError(
        "This system does not name its time zone. Pass --tz, or run "
        f"`tokenops config set timezone NAME`, with {ZONE_NAMES}."
    )


def _configured_zone() -> str | None:
    import warnings

    import tzlocal

    try:
        with warnings.catch_warnings(action="ignore"):
            return tzlocal.get_localzone_name()
    except (LookupError, ValueError, OSError):  # its files disagree, or cannot be read
        return None


def window_of(
    since: str | None, until: str | None, zone_name: str | None = None, default: str = "30d"
) -> clock.Window:
    """A duration counts back from now, but the `default` for `since` counts back from `until`."""
    if zone_name is not None:
        zone(zone_name)  # a wrong one is an error even where no bound needs it
    now = clock.now()
    end = now if until is None else _span("--until", until, now, zone_name).until
    if since is None:
        last = end if until is None or duration(default) else end - timedelta.resolution
        return clock.Window(_span("--since", default, last, zone_name).since, end)
    start = _span("--since", since, now, zone_name).since
    if start > end or (start == end and end != now):
        limit = "now" if until is None else f"the end of --until {until}"
        why = " A length, like --days, counts back from now." * bool(duration(since.strip()))
        raise UsageError(f"--since {since} is not before {limit}.{why} Give an earlier --since.")
    return clock.Window(start, end)


def start_of(option: str, given: str, zone_name: str | None = None) -> datetime:
    """The first moment of a date, a time or a duration back from now, which must have come."""
    if (start := _span(option, given, now := clock.now(), zone_name).since) > now:
        raise UsageError(f"{option} is {given!r}, which is in the future. Give a time up to now.")
    return start


def _span(option: str, given: str, now: datetime, zone_name: str | None) -> clock.Window:
    """What a bound covers: `--since` takes its start and `--until` its end."""
    text = given.strip().lower()
    try:
        if text == "all":
            return clock.Window(EPOCH, now)
        if (length := duration(given.strip())) is not None:
            return clock.Window(now - length, now - length)
        if text in ("today", "yesterday", "month"):
            today = now.astimezone(local := zone(zone_name)).date()
            if text == "yesterday":
                return _day(today - timedelta(days=1), local)
            first = today.replace(day=1) if text == "month" else today
            return clock.Window(_midnight(first, local), now)
        if re.fullmatch(_DATE + "|[0-9]{8}", text):
            return _day(_in_range(date.fromisoformat(text)), zone(zone_name))
        if re.match(_DATE + "[t ][0-9]", text):
            moment = datetime.fromisoformat(text.upper())
            _in_range(moment.date())
            moment = moment.replace(tzinfo=moment.tzinfo or zone(zone_name)).astimezone(UTC)
            return clock.Window(moment, moment)
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{option} is {given!r}: {error}. Give {BOUNDS}.") from None
    raise UsageError(f"{option} is {given!r}. Give {BOUNDS}.")


def _in_range(day: date) -> date:
    if not 1900 <= day.year < 2200:  # nanosecond times end in 2262
        raise ValueError("the year must be from 1900 to 2199")
    return day


def _day(day: date, local: "ZoneInfo") -> clock.Window:
    return clock.Window(_midnight(day, local), _midnight(day + timedelta(days=1), local))


def _midnight(day: date, local: "ZoneInfo") -> datetime:
    """A skipped midnight reads as the moment the clocks jumped, a repeated one as its first."""
    return datetime.combine(day, time(), local).astimezone(UTC)
