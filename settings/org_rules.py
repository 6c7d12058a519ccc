"""The organisation's boundaries as they were last fetched, checked against its key at each read.

They hold for as long as the pin exists, whatever the config says.
"""

import os
from base64 import b64decode
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from . import kept_rules, notes, places
from .errors import TokenOpsError
from .files import write_file
from .sections.boundaries import Boundary, rule_of

if TYPE_CHECKING:
    from .team_wire import SignedRules


class Pin(msgspec.Struct, frozen=True):
    public_key: str
    salt: str  # part of each rule, so that no two machines ask for approval under one id
    version: int = 0  # the latest that was seen


class Held(NamedTuple):
    rules: list[dict[str, Any]]
    fault: str | None = None


def held() -> Held:
    pin, signed = map(notes.content, places.org_rule_files())
    if not pin:
        return Held([])
    return _checked(pin, signed) or Held(
        [rule for rule in kept_rules.last().get("rules", ()) if rule["source"] == "org"],
        "The organisation's boundaries were altered here, so they hold as they last did.",
    )


def store(fetched: "SignedRules") -> None:
    """The first key that is seen is the only one believed from then on."""
    pin_file, rules_file = places.org_rule_files()
    first = msgspec.json.encode(Pin(fetched.public_key, os.urandom(8).hex()))
    pin, signed = notes.content(pin_file) or first, msgspec.json.encode(fetched)
    if not _checked(pin, signed):
        raise TokenOpsError(
            "The server's boundaries are not signed with the organisation's key, or are older than "
            "the last ones, which hold. If the server was restored, an admin must set them again. "
            "If it was replaced, leave the team and join it again."
        )
    pinned = msgspec.json.decode(pin, type=Pin)
    pin = msgspec.json.encode(msgspec.structs.replace(pinned, version=fetched.version))
    for path, content in ((rules_file, signed), (pin_file, pin)):
        if content != notes.content(path):
            write_file(Path(path), content)


def forget() -> None:
    for path in places.org_rule_files():
        Path(path).unlink(missing_ok=True)


@lru_cache(maxsize=2)
def _checked(pinned: bytes, content: bytes) -> Held | None:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    from .team_wire import SignedRules, canonical

    try:
        pin = msgspec.json.decode(pinned, type=Pin)
        signed = msgspec.json.decode(content, type=SignedRules)
        key = Ed25519PublicKey.from_public_bytes(b64decode(pin.public_key))
        key.verify(b64decode(signed.signature), canonical(signed.rules, signed.version))
    except (InvalidSignature, msgspec.DecodeError, ValueError):
        return None
    if signed.version < pin.version:
        return None
    rules: list[dict[str, Any]] = []
    for each in signed.rules:
        with suppress(msgspec.ValidationError):  # one from a newer server must not lift the rest
            rules.append(rule_of(msgspec.convert(each, Boundary), "org") | {"salt": pin.salt})
    unknown = len(signed.rules) - len(rules)
    fault = f"This version cannot apply {unknown} of the organisation's boundaries. Upgrade it."
    return Held(rules, fault if unknown else None)
