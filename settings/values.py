"""Kinds of text that settings hold. Each checks and tidies what it is given."""

import os
import re
from datetime import timedelta
from typing import ClassVar, Self

from . import periods


class Checked(str):
    """Making one from text that does not fit raises ValueError."""

    allowed: ClassVar[str]  # ends the sentence "Give …"

    def __new__(cls, text: str) -> Self:
        if not (tidied := cls.tidy(text.strip())):
            raise ValueError(f"Give {cls.allowed}.")
        return super().__new__(cls, tidied)

    @staticmethod
    def tidy(text: str) -> str | None:
        raise NotImplementedError


class Duration(Checked):
    """How long rows are kept. The floor stops `6m`, meant as months, from emptying the lake."""

    allowed = "forever, or an hour or more, such as 12h, 90d or 26w (m is minutes)"

    @staticmethod
    def tidy(text: str) -> str | None:
        long_enough = (periods.duration(text) or timedelta()) >= timedelta(hours=1)
        return text.lower() if long_enough or text.lower() == "forever" else None

    @property
    def timedelta(self) -> "timedelta | None":
        """None for `forever`."""
        return periods.duration(self)


class Span(Checked):
    allowed = "a duration such as 15s, 5m or 1h"
    floor: ClassVar[timedelta] = timedelta(seconds=1)

    def __new__(cls, text: str) -> Self:
        if (span := super().__new__(cls, text)).timedelta < cls.floor:
            raise ValueError(f"Give {cls.allowed}.")
        return span

    @staticmethod
    def tidy(text: str) -> str | None:
        return text.lower() if periods.duration(text) else None

    @property
    def timedelta(self) -> "timedelta":
        return periods.duration(self) or timedelta()


class Minutes(Span):
    allowed = "a minute or more, such as 15m or 1h"
    floor = timedelta(minutes=1)


class Hours(Span):
    allowed = "an hour or more, such as 24h or 7d"
    floor = timedelta(hours=1)


class Currency(Checked):
    allowed = "a three-letter ISO 4217 code such as USD or EUR"

    @staticmethod
    def tidy(text: str) -> str | None:
        return text.upper() if re.fullmatch("[A-Za-z]{3}", text) else None


class ZoneName(Checked):
    allowed = periods.ZONE_NAMES

    @staticmethod
    def tidy(text: str) -> str | None:
        return periods.zone_name(text)


class AbsoluteGlob(Checked):
    allowed = "a path that starts at the root or at ~, such as ~/work/*"

    @staticmethod
    def tidy(text: str) -> str | None:
        expanded = os.path.expanduser(text)
        return os.path.normpath(expanded) if os.path.isabs(expanded) else None
