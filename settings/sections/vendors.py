"""The blocks of `vendor_usage` for sources that are polled."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from ..values import Minutes
from .providers import Upstream

# Sources with a block of their own, and its key for the secret. The rest share `accounts`.
BLOCKS = {
    "claude-usage-meter": ("claude_usage_meter", "session_key"),
    "claude-code-oauth": ("claude_code_oauth", "token"),
    "codex-app-server": ("codex_app_server", ""),
    "vendor-usage-anthropic": ("anthropic", "admin_key"),
    "github-copilot": ("github_copilot", "oauth_token"),
    "cursor-web": ("cursor", "cookie"),
    "fireworks-usage": ("fireworks", "key"),
}
SECRET_KEYS = (
    *(f"vendor_usage.{block}.{name}" for block, name in BLOCKS.values() if name),
    "vendor_usage.claude_usage_meter.clearance",
    "vendor_usage.claude_usage_meter.browser_cookies.*",
    "vendor_usage.accounts.credentials.*.key",
    "vendor_usage.accounts.credentials.*.cookie",
)


class Keychain(Struct, frozen=True):
    disabled: bool = False


class Polled(Struct, frozen=True):
    enabled: bool = False
    interval: Minutes | None = None  # else the source's own


class Browsed(Polled, frozen=True):
    from_browser: bool = False
    browser: str | None = None
    user_agent: str | None = None
    browser_headers: dict[str, str] = {}


class UsageMeter(Browsed, frozen=True):
    session_key: str | None = None
    clearance: str | None = None
    browser_cookies: dict[str, str] = {}
    org_id: str | None = None


class ClaudeCodeSignIn(Polled, frozen=True):
    keychain: bool = False
    token: str | None = None


class CodexAppServer(Polled, frozen=True):
    enabled: bool = True
    path: Path | None = None


class AnthropicAdmin(Polled, frozen=True):
    admin_key: str | None = None
    bucket_width: Literal["1m", "1h", "1d"] = "1h"


class Copilot(Polled, frozen=True):
    oauth_token: str | None = None


class Cursor(Browsed, frozen=True):
    cookie: str | None = None
    user_id: str | None = None
    app_login: bool = False


class Fireworks(Polled, frozen=True):
    enabled: bool = True
    key: str | None = None


class Account(Browsed, frozen=True):
    enabled: bool = True
    key: str | None = None
    cookie: str | None = None
    base_url: Upstream | None = None
    app_login: bool = False
    credential_chain: bool = False  # it may use an opt-in credential, or its program's or library's


class Accounts(Polled, frozen=True):
    enabled: bool = True
    credentials: dict[str, Account] = {}
    scopes: dict[str, str] = {}
