"""The user's calendar, for stages that group by it."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

DAY_MS = 86_400_000
EPOCH = date(1970, 1, 1)


def local_day(moment: datetime, zone: str) -> date:
    return moment.astimezone(ZoneInfo(zone)).date()


def midnight(day: date, zone: str) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)


def local_period(zone: str, name: Callable[[date], str] = date.isoformat) -> pl.Expr:
    """The name of each row's local day.

    Polars has a zone database of its own, which could put midnight elsewhere than `--since` did.
    """

    def look_up(moments: pl.Series) -> pl.Series:
        utc_days = (moments // DAY_MS).unique()
        nearby = sorted({number + shift for number in utc_days for shift in (-1, 0, 1)})
        days = [EPOCH + timedelta(number) for number in nearby]
        midnights = [int(midnight(day, zone).timestamp()) * 1000 for day in days]
        begun = pl.Series(midnights, dtype=pl.Int64).search_sorted(moments, "right")
        return pl.Series([name(day) for day in days], dtype=pl.String).gather(begun - 1)

    return pl.col("time").dt.epoch("ms").map_batches(look_up, pl.String)
