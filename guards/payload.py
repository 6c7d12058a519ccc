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
    """JSON can spell a NUL or half a character, which no path can hold. Each becomes `?`."""
    if not (isinstance(found := field(value, *keys), str) and found):
        return None
    return found.encode(errors="replace").decode().replace("\0", "?")
