"""What expressions can call, besides JMESPath's own functions.

Times are epoch seconds. Given something unknown or senseless, a function gives null, never zero.
"""

import base64
import html
import json
import math
import re
import uuid
from calendar import monthrange
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from ...settings import clock
from ..readers.rows import END_OF_TIME

DAY = 86_400
DAYS = {"d": 1, "w": 7, "mo": 30, "M": 30, "y": 365, "Y": 365}
UNITS = {"s": 1, "m": 60, "h": 3600} | {unit: days * DAY for unit, days in DAYS.items()}
LENGTHS = {
    name: length
    for length, names in {
        "5h": "session five_hour five-hour 5-hour",
        "1h": "hourly",
        "1d": "day daily",
        "7d": "week weekly seven_day",
        "30d": "month monthly",
    }.items()
    for name in names.split()
}


def num(value: Any) -> float | None:
    """A number, or one in a string such as "1,204.50"."""
    if isinstance(value, bool):
        return None
    try:
        number = float(value.replace(",", "") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _arithmetic(operation: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        numbers = [num(value) for value in values]
        return None if None in numbers else num(operation(*numbers))

    return apply


def _over_known(operation: Callable[[list[float]], float]) -> Callable[[Any], float | None]:
    def apply(values: Any) -> float | None:
        known = [n for n in map(num, values) if n is not None] if isinstance(values, list) else []
        return operation(known) if known else None

    return apply


def time(value: Any, pattern: str = "", zone: str = "UTC") -> float | None:
    """Unix time in s, ms or µs, ISO 8601, or text in a strptime pattern. The zone may be local."""
    if (seconds := None if pattern else num(value)) is not None:
        seconds /= 1e6 if seconds > 1e14 else 1e3 if seconds > 1e10 else 1
    elif isinstance(value, str):
        try:
            at = datetime.strptime(value, pattern) if pattern else datetime.fromisoformat(value)  # noqa: DTZ007
            seconds = (at if at.tzinfo else at.replace(tzinfo=_zone(zone))).timestamp()
        except (ValueError, OverflowError):
            return None
    return seconds if seconds and 0 < seconds < END_OF_TIME / 1000 else None


def seconds(length: Any) -> float | None:
    """The length of "5h", "1mo", "PT720H", "weekly", or a number of seconds."""
    if not isinstance(length, str) or num(length) is not None:
        return num(length)
    text = LENGTHS.get(length.lower(), length)
    text = text.lstrip("PT").lower() if text.startswith("P") else text
    found = re.fullmatch(r"(\d+(?:\.\d+)?)(mo|[smhdwMyY])", text)
    return float(found[1]) * UNITS[found[2]] if found else None


def _zone(name: str) -> ZoneInfo | None:
    return None if name == "local" else ZoneInfo(name)


def _moment(at: Any) -> datetime:
    return datetime.fromtimestamp(time(at) or math.nan, UTC)


def start_of(span: str, at: Any) -> int:
    """The start of the UTC minute, hour, day or month."""
    fields = {"second": 0, "minute": 0, "hour": 0, "day": 1}
    reset = list(fields)[: ("minute", "hour", "day", "month").index(span) + 1]
    changes: dict[str, Any] = {name: fields[name] for name in reset}
    return int(_moment(at).replace(**changes).timestamp())


def add_months(at: Any, months: int) -> float:
    start = _moment(at)
    year, month = divmod(start.year * 12 + start.month - 1 + int(months), 12)
    day = min(start.day, monthrange(year, month + 1)[1])
    return start.replace(year=year, month=month + 1, day=day).timestamp()


def next_hour(hour: int, zone: str) -> float:
    """When the clocks of a zone next strike that hour."""
    now = clock.now().astimezone(_zone(zone))
    at = now.replace(hour=int(hour), minute=0, second=0, microsecond=0)
    return (at if at > now else at + timedelta(days=1)).timestamp()


def _found(match: re.Match[str]) -> Any:
    return match.groupdict() or match[1 if match.re.groups else 0]


def match(text: Any, pattern: str) -> Any:
    """The named groups as an object; with none the first group, else all that matched."""
    found = re.search(pattern, text)
    return _found(found) if found else None


def parse(text: str) -> Any:
    """The JSON value at the first bracket, whatever comes before and after it."""
    start = re.search(r"[\[{]", text)
    try:
        return json.JSONDecoder().raw_decode(text, start.start())[0] if start else None
    except ValueError:
        return None


def objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every object at any depth, outer ones first, also inside strings that hold JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        value = parse(value)
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from objects(each)


def find(value: Any, *keys: str) -> Any:
    """The first value under any of the keys, at any depth."""
    return next((o[key] for o in objects(value) for key in keys if o.get(key) is not None), None)


def jwt(token: str) -> Any:
    """A token's claims, unverified."""
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "num": num,
    "add": _arithmetic(lambda *terms: math.fsum(terms)),
    "sub": _arithmetic(lambda a, b: a - b),
    "mul": _arithmetic(lambda *factors: math.prod(factors)),
    "div": _arithmetic(lambda a, b: a / b),
    "pow": _arithmetic(math.pow),
    "pct": _arithmetic(lambda used, whole: 100 * used / whole if whole > 0 else None),
    "pct_left": _arithmetic(lambda left, whole: 100 - 100 * left / whole if whole > 0 else None),
    "positive": _arithmetic(lambda number: number if number > 0 else None),
    "sum": _over_known(math.fsum),
    "min": _over_known(min),
    "max": _over_known(max),
    "if": lambda test, then, otherwise=None: then if holds(test) else otherwise,
    "get": lambda table, key: table.get(as_text(key)),
    "items": lambda table: [{"key": key, "value": value} for key, value in table.items()],
    "spread": lambda rows, key: [row | inner for row in rows for inner in row.get(key) or ()],
    "objects": lambda value: list(objects(value)),
    "find": find,
    "now": lambda: int(clock.now().timestamp()),
    "time": time,
    "seconds": seconds,
    "after": lambda length: FUNCTIONS["add"](FUNCTIONS["now"](), seconds(length)),
    "ago": lambda length: FUNCTIONS["sub"](FUNCTIONS["now"](), seconds(length)),
    "start_of": start_of,
    "add_months": add_months,
    "next_hour": next_hour,
    "date": lambda at, pattern="%Y-%m-%dT%H:%M:%SZ": _moment(at).strftime(pattern),
    "lower": lambda text: text.lower(),
    "match": match,
    "matches": lambda text, pattern: [_found(each) for each in re.finditer(pattern, text)],
    "replace": lambda text, pattern, new: re.sub(pattern, new, text),
    "unescape": html.unescape,
    "parse": parse,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "jwt": jwt,
    "uuid": lambda: str(uuid.uuid4()),
}


def call(name: str, arguments: list[Any]) -> Any:
    try:
        return FUNCTIONS[name](*arguments)
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError):
        return None


def holds(value: Any) -> bool:
    """JMESPath's truth, in which 0 is true."""
    return value is not None and value is not False and value not in ("", [], {})


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
