import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import DAY, HOUR, MINUTE, NOW
from tokenops.settings.config import config_path
from tokenops.settings.errors import UsageError
from tokenops.settings.files import write_file
from tokenops.settings.periods import window_of, zone

LOS_ANGELES = "America/Los_Angeles"


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


# It is noon UTC on 3 January 2027: 04:00 in Los Angeles, 01:00 on the 4th in Auckland.
STARTS = {
    "minutes": ("90m", None, NOW - 90 * MINUTE),
    "hours": ("24h", None, NOW - DAY),
    "days in upper case": (" 7D ", None, NOW - 7 * DAY),
    "weeks": ("2w", None, NOW - 14 * DAY),
    "two units": ("1h30m", None, NOW - 90 * MINUTE),
    "a fraction": ("1.5h", None, NOW - 90 * MINUTE),
    "a date": ("2026-03-15", LOS_ANGELES, utc("2026-03-15T07:00")),
    "a date without dashes": ("20260315", LOS_ANGELES, utc("2026-03-15T07:00")),
    "today": ("today", LOS_ANGELES, utc("2027-01-03T08:00")),
    "today past the date line": ("Today", "Pacific/Auckland", utc("2027-01-03T11:00")),
    "yesterday": ("yesterday", "Asia/Kolkata", utc("2027-01-01T18:30")),
    "the month so far": ("month", "Europe/Berlin", utc("2026-12-31T23:00")),
    "everything": ("all", None, utc("1970-01-01T00:00")),
    "a time with Z": ("2026-03-15t09:30:00z", LOS_ANGELES, utc("2026-03-15T09:30")),
    "a time with an offset": ("2026-03-15T09:30:00+02:00", None, utc("2026-03-15T07:30")),
    "a time with no offset is local": ("2026-03-15 09:30", LOS_ANGELES, utc("2026-03-15T16:30")),
}


@pytest.mark.parametrize(("since", "name", "start"), STARTS.values(), ids=STARTS)
def test_since_opens_a_window_that_ends_now(since, name, start):
    window = window_of(since, None, name)
    assert (window.since, window.until, window.since.tzinfo) == (start, NOW, UTC)


ENDS = {
    "a date includes its day": ("2026-12-30", utc("2026-12-31T08:00")),
    "yesterday includes its day": ("yesterday", utc("2027-01-03T08:00")),
    "today ends now": ("today", NOW),
    "a duration counts back from now": ("2d", NOW - 2 * DAY),
    "a time is exact": ("2026-12-30T00:00:00Z", utc("2026-12-30T00:00")),
}


@pytest.mark.parametrize(("until", "end"), ENDS.values(), ids=ENDS)
def test_until_closes_the_window_and_the_default_length_ends_there(until, end):
    window = window_of(None, until, LOS_ANGELES, default="7d")
    assert (window.since, window.until) == (end - 7 * DAY, end)


def test_a_default_month_is_the_month_of_the_last_day():
    assert window_of(None, "2026-11-30", default="month").since == utc("2026-11-01T00:00")


def test_today_is_empty_at_midnight(monkeypatch):
    monkeypatch.setenv("TOKENOPS_NOW", "2027-01-03T00:00:00Z")
    for window in (window_of("today", None), window_of("today", "today")):
        assert window.since == window.until == utc("2027-01-03T00:00")


DAYS = {
    "spring forward": ("2026-03-08", LOS_ANGELES, "2026-03-08T08:00", 23),
    "fall back": ("2026-11-01", LOS_ANGELES, "2026-11-01T07:00", 25),
    "a skipped midnight": ("2026-03-08", "America/Havana", "2026-03-08T05:00", 23),
    "the day before it": ("2026-03-07", "America/Havana", "2026-03-07T05:00", 24),
    "a repeated midnight": ("2026-11-01", "America/Havana", "2026-11-01T04:00", 25),
}


@pytest.mark.parametrize(("day", "name", "start", "hours"), DAYS.values(), ids=DAYS)
def test_a_day_runs_between_local_midnights(day, name, start, hours):
    window = window_of(day, day, name)
    assert (window.since, window.until - window.since) == (utc(start), hours * HOUR)


def test_a_day_holds_exactly_the_moments_with_its_local_date():
    rng = random.Random(1)
    names = [
        "America/Santiago",
        "Asia/Beirut",
        "Australia/Lord_Howe",
        "Africa/Cairo",
        "Asia/Tehran",
    ]
    for name in names:
        for offset in range(365):
            day = date(2025, 1, 1) + offset * DAY
            window = window_of(str(day), str(day), name)
            edges = [window.since, window.until, window.since + rng.uniform(-30, 30) * HOUR]
            for moment in [*edges, *(edge - timedelta.resolution for edge in edges)]:
                inside = window.since <= moment < window.until
                assert inside == (moment.astimezone(ZoneInfo(name)).date() == day)


REFUSED = {
    "no such day": ("2026-02-30", None, None, "--since is '2026-02-30': day"),
    "an ambiguous date": ("03/04/2026", None, None, r"a date \(2026-03-15\)"),
    "no unit": ("7", None, None, "--since is '7'"),
    "a capital M may mean months": ("3M", None, None, "--since is '3M'"),
    "negative": ("-7d", None, None, "--since is '-7d'"),
    "empty": ("", None, None, "--since is ''"),
    "a huge duration": ("9" * 400 + "d", None, None, "--since is"),
    "the last date there is": (None, "9999-12-31", None, "--until .* year"),
    "the first time there is": ("0001-01-01T00:00:00+14:00", None, None, "year"),
    "backwards": ("2026-03-16", "2026-03-15", None, "not before the end of --until 2026-03-15"),
    "the future": ("2027-02-01", None, None, "not before now"),
    "no such zone, needed or not": ("7d", None, "Mars/Base", "--tz is 'Mars/Base'"),
    "a path for a zone": ("today", None, "../../etc/passwd", "IANA"),
    "a folder of zones": ("today", None, "Europe", "IANA"),
}


@pytest.mark.parametrize(("since", "until", "name", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_bound_is_wrong_usage(since, until, name, message):
    with pytest.raises(UsageError, match=message):
        window_of(since, until, name)


def test_the_zone_is_the_option_then_the_config_then_tz(monkeypatch):
    monkeypatch.setenv("TZ", ":Asia/Tokyo")
    assert zone().key == "Asia/Tokyo"
    write_file(config_path(), b"timezone: europe/berlin\n")
    assert zone().key == "Europe/Berlin"
    assert zone("america/new york").key == "America/New_York"


def test_tz_may_name_a_file(monkeypatch, home):
    write_file(home / "zoneinfo/Asia/Tokyo", b"")
    (home / "localtime").symlink_to(home / "zoneinfo/Asia/Tokyo")
    monkeypatch.setenv("TZ", f":{home}/localtime")
    assert zone().key == "Asia/Tokyo"


def test_a_bad_tz_matters_only_when_a_bound_is_local(monkeypatch):
    monkeypatch.setenv("TZ", "Mars/Base")
    assert window_of("7d", "2027-01-02T00:00:00Z").since == NOW - 7 * DAY
    with pytest.raises(UsageError, match="TZ is 'Mars/Base'"):
        window_of("today", None)


def test_zones_work_with_no_system_database(monkeypatch):
    monkeypatch.setenv("PYTHONTZPATH", "")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    code = "from tokenops.settings.periods import *; print(window_of('today', None).since)"
    done = subprocess.run([sys.executable, "-Pc", code], capture_output=True, text=True)
    assert done.stdout == "2027-01-02 15:00:00+00:00\n"
