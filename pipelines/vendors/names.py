"""What sources and their vendors are called. No definition is parsed, so any command may ask."""

import os
import re
from functools import cache

from ...settings import notes

FOLDER = os.path.join(os.path.dirname(__file__), "sources")
CODEX, METER, ADMIN = "codex-app-server", "claude-usage-meter", "vendor-usage-anthropic"
NAMES = {
    METER: "claude-subscription",
    "claude-code-oauth": "claude-code",
    CODEX: "codex",
    ADMIN: "anthropic-admin",
}


def tags() -> list[str]:
    return sorted(name[:-5] for name in os.listdir(FOLDER) if name.endswith(".toml"))


def file_of(tag: str) -> str:
    return os.path.join(FOLDER, f"{tag}.toml")


@cache
def name_of(tag: str) -> str:
    """What commands call it. A vendor's sources share one name."""
    kinds = "account|web|cli|local|admin|overage|usage|cost-explorer"
    return NAMES.get(tag) or re.sub(f"-({kinds})$", "", tag)


@cache
def vendor_label(provider: str) -> str:
    """From the two lines that open its source's definition; with none, the provider's id."""
    texts = (notes.content(file_of(tag)).decode() for tag in tags() if name_of(tag) == provider)
    found = re.match(r'provider = ".*"\s+label = "(.*)"', next(texts, ""))
    return found[1] if found else provider
