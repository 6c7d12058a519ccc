"""What the config says of one source. It takes a tag, so that no definition loads."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from ...settings.config import Config, load_config
from ...settings.sections.vendors import BLOCKS, Account
from .names import METER, name_of

if TYPE_CHECKING:
    from .definition import Source

SCOPE_KEYS = {METER: "org_id", "cursor-web": "user_id"}


@dataclass(frozen=True, eq=False, repr=False)  # its values may be secret
class Choices:
    block: str  # its dotted key
    scope_key: str
    on: bool
    granted: bool  # it may read another app's sign-in
    trusted: bool  # it may use an opt-in credential that is found, or its own program's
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


def secret_name(source: "Source") -> str:
    if source.tag in BLOCKS:
        return BLOCKS[source.tag][1]
    return "cookie" if source.session else "key"
