"""Text that the user gives TokenOps to keep, such as a task's title."""

from .errors import UsageError

MOST_CHARS = 1000


def checked_text(what: str, text: str) -> str:
    """Bytes that are not UTF-8 become `?`, since JSON cannot hold them."""
    text = text.strip().encode(errors="replace").decode()
    if not 0 < len(text) <= MOST_CHARS:
        raise UsageError(f"{what} has {len(text):,} characters. Give from 1 to {MOST_CHARS:,}.")
    return text
