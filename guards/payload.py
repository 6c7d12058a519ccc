"""Values from what an agent pipes in. Anything absent, null or of the wrong kind is None."""


def field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def number(value: object, *keys: str, most: float = 1e12) -> float | None:
    found = field(value, *keys)
    if isinstance(found, bool) or not isinstance(found, int | float):
        return None
    return found if 0 <= found <= most else None


def moment(value: object, *keys: str) -> float | None:
    """Epoch seconds."""
    return number(value, *keys, most=2**33) or None


def text(value: object, *keys: str) -> str | None:
    found = field(value, *keys)
    return found if isinstance(found, str) and found else None
