"""What the config says of one source. It takes a tag, so that no definition loads."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from msgspec.structs import asdict

from ...settings.config import Config, load_config
from ...settings.sections.vendors import BLOCKS, Account
from .names import name_of

SCOPE_KEYS = {"claude-usage-meter": "org_id", "cursor-web": "user_id"}


@dataclass(frozen=True, eq=False, repr=False)  # its values may be secret
class Choices:
    block: str  # its dotted key
    scope_key: str
    on: bool
    granted: bool  # it may read another app's sign-in
    trusted: bool  # it may be asked with no credential of ours
    interval: timedelta | None
    scope: str
    values: dict[str, Any]


def choices(tag: str, config: Config | None = None) -> Choices:
    usage, name = (config or load_config()).vendor_usage, name_of(tag)
    accounts = usage.accounts
    if own := tag in BLOCKS:
        path, block = BLOCKS[tag][0], getattr(usage, BLOCKS[tag][0])
    else:
        path, block = f"accounts.credentials.{name}", accounts.credentials.get(name, Account())
    values, scope_key = asdict(block), SCOPE_KEYS.get(tag)
    interval = block.interval or (None if own else accounts.interval)
    return Choices(
        f"vendor_usage.{path}",
        f"vendor_usage.{path}.{scope_key}" if scope_key else f"vendor_usage.accounts.scopes.{name}",
        block.enabled and (own or accounts.enabled),
        values.get("app_login", True),  # without that key, to turn it on is to grant it
        values.get("credential_chain", True),
        interval.timedelta if interval else None,
        (values[scope_key] if scope_key else accounts.scopes.get(name)) or "",
        values,
    )


def secret_name(tag: str, *, session: bool) -> str:
    return BLOCKS[tag][1] if tag in BLOCKS else "cookie" if session else "key"
