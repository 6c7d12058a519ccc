"""Figures as people read them. No Rich here: findings and warnings use these too."""

import re
from datetime import date

# Control characters, and those that reorder or break a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\ufffd", text)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def or_dash(figure: float | None, form: str) -> str:
    """`form` is a format string, such as `{:.0f}%`."""
    return "-" if figure is None else form.format(figure)


def whole_percent(share: float) -> str:
    """Only nothing is 0%, and only all is 100%."""
    share = round(share, 4) if share > 99 else share
    return "<1%" if 0 < share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def day_name(day: date) -> str:
    """`Sat 2 Jan`."""
    return f"{day:%a} {day.day} {day:%b}"


def tokens(number: float) -> str:
    for unit, size, digits in (("T", 1e12, 2), ("B", 1e9, 2), ("M", 1e6, 1), ("k", 1e3, 1)):
        if abs(number) >= size * 0.99995:
            return f"{number / size:.{digits}f}{unit}"
    return f"{number:.0f}"


def dollars(amount: float | None, unpriced: int = 0) -> str:
    """Unknown is never zero, and `+` marks an amount that leaves out unpriced turns."""
    if amount is None:
        return "unpriced" if unpriced else "-"
    shown = "<$0.01" if 0 < amount < 0.005 else f"{'-' * (amount < 0)}${abs(amount):,.2f}"
    return shown + "+" * (unpriced > 0)


def duration(seconds: float) -> str:
    """The two largest units: `45s`, `3m 20s`, `4h 37m`, `5d 17h`."""
    left = round(seconds)
    parts = [
        (left // 86_400, "d"),
        (left // 3600 % 24, "h"),
        (left // 60 % 60, "m"),
        (left % 60, "s"),
    ]
    while len(parts) > 1 and not parts[0][0]:
        del parts[0]
    return " ".join(f"{number}{unit}" for number, unit in parts[:2] if number) or "0s"


def row_counts(tables: dict[str, int]) -> str:
    """`12 turns, 1 mark`, leaving out the tables with none."""
    return ", ".join(count(rows, name[:-1]) for name, rows in tables.items() if rows > 0)
