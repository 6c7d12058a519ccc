"""What clients' own files say of the plan they are signed in with, and where they send requests."""

from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

# By organisation type, then by a part of the tier's name.
CLAUDE_PLANS = {
    "claude_pro": {"": "claude-pro"},
    "claude_enterprise": {"": "claude-enterprise"},
    "claude_max": {"max_5x": "claude-max-5x", "max_20x": "claude-max-20x"},
    "claude_team": {"standard": "claude-team-standard", "premium": "claude-team-premium"},
}
CODEX_PLANS = {"plus": "gpt-plus", "prolite": "gpt-pro-5x", "pro": "gpt-pro-20x"}


class _Account(msgspec.Struct, rename="camel"):
    organization_type: str | None = None
    user_rate_limit_tier: str | None = None
    organization_rate_limit_tier: str | None = None
    seat_tier: str | None = None


class _State(msgspec.Struct, rename="camel"):
    oauth_account: _Account = msgspec.field(default_factory=_Account)


def claude_plan(state_file: Path) -> tuple[str, str] | None:
    """The plan's id and Claude Code's words for it, unless they fit no plan or several."""
    fits, words = claude_plans(state_file)
    return (fits[0], words) if len(fits) == 1 else None


def claude_plans(state_file: Path) -> tuple[list[str], str]:
    """The plans that Claude Code's words could mean, and those words."""
    try:
        account = msgspec.json.decode(state_file.read_bytes(), type=_State).oauth_account
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return [], ""
    kind = account.organization_type or ""
    limits = account.user_rate_limit_tier or account.organization_rate_limit_tier
    tier = (account.seat_tier if kind == "claude_team" else limits) or ""
    plans = CLAUDE_PLANS.get(kind, {})
    fits = [plan for part, plan in plans.items() if part in tier.lower()]
    return fits or list(plans.values()), f"{kind} {tier}".strip()


def base_url(harness: str, folder: Path) -> str | None:
    """The scheme and host that the client's settings name: the rest of a URL may hold a key."""
    try:
        address = urlsplit(BASE_URLS[harness](folder))
    except (LookupError, FileNotFoundError):
        return None
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}" if address.netloc else None


def _claude_url(folder: Path) -> str:
    return msgspec.json.decode((folder / "settings.json").read_bytes())["env"]["ANTHROPIC_BASE_URL"]


def _codex_url(folder: Path) -> str:
    import tomllib

    config: dict[str, Any] = tomllib.loads((folder / "config.toml").read_text(encoding="utf-8"))
    with suppress(KeyError):
        return config["model_providers"][config["model_provider"]]["base_url"]
    return config["openai_base_url"]


BASE_URLS = {"claude-code": _claude_url, "codex": _codex_url}
