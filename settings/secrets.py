"""Keep anything that looks like a secret out of views, errors and the audit trail."""

import re
from collections.abc import Sequence
from typing import Any

MASK = "[redacted]"
# `tokens` is a count and `keychain` a switch, so those two words must end where they do.
_NAME = (
    r"keys?(?![a-z])|token(?![a-z])|(?:api|auth|access|refresh|^)[_-]?tokens$|cookie|passw"
    r"|passphrase|secret|credential|header|bearer|clearance|authorization|signature|webhook"
    r"|(?<![a-z])(?:auth|pass|pwd|pat|sig|jwt|dsn)(?![a-z])"
)
_USERINFO = r"(?<=://)[^\s]+(?=@)"
_ASSIGNMENT = r"(?<![\w-])([\w-]+)(=|: ?)(?=[^\s/])"
_KNOWN_SHAPES = (
    r"(?<![\w-])(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|xai-|hf_|gsk_|AIza|AKIA|eyJ)"
    r"[\w.+/=-]{8,}|(?i:(?<=bearer ))[\w.+/=-]{12,}|-----BEGIN (?s:.*)"
)


def is_secret(name: str | int) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", str(name)).lower()
    return re.search(_NAME, words) is not None


def masked(value: Any, key: Sequence[str | int] = ()) -> Any:
    """The same data without its secrets. `key` is where the value sits in its file."""
    match value:
        case dict():
            return {masked(name): masked(item, (*key, name)) for name, item in value.items()}
        case list():
            return [masked(item, key) for item in value]
        case None | bool() | "":
            return value
        case _ if any(map(is_secret, key)):
            return MASK
        case str():
            return _masked_text(value)
        case _:
            return value


def _masked_text(text: str) -> str:
    text = re.sub(_KNOWN_SHAPES, MASK, re.sub(_USERINFO, MASK, text))
    for found in re.finditer(_ASSIGNMENT, text):  # a query string, a header or an argument
        if is_secret(found[1]):
            return text[: found.end()] + MASK
    return text
