"""The sections of the config that have no module of their own."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from .. import paths
from ..values import AbsoluteGlob, Currency, Duration, Minutes
from . import vendors
from .daemon import PriceRefresh

Table = Literal[
    "turns", "commits", "steps", "instructions", "marks", "readings", "events", "decisions"
]
Harness = Literal["claude-code", "codex", "opencode", "gemini-cli", "pi", "cursor"]
LimitWindow = Literal["monthly", "weekly", "daily"]
Tag = Annotated[str, Meta(max_length=64)]


class Storage(Struct, frozen=True):
    enabled: bool = True
    background_refresh: bool = True
    path: Path | None = None
    sync_interval: Minutes = Minutes("15m")

    @property
    def folder(self) -> Path:
        return self.path or paths.data_dir() / "lake"

    @property
    def refreshes(self) -> bool:
        """Whether the lake is kept up to date unasked."""
        return self.enabled and self.background_refresh


class Retention(Struct, frozen=True):
    keep: dict[Table, Duration] = {}
    keep_by_source: dict[str, Duration] = {}  # outranks `keep`


class Money(Struct, frozen=True):
    currency: Currency = Currency("USD")
    per_usd: Annotated[float, Meta(gt=0)] | None = None
    fetch_rate: bool = True
    rate_url: str = "https://www.ecb.europa.eu/stats/eurofxref/eurofxref-daily.xml"


class PlanLimits(Struct, frozen=True):
    spend_limit_usd: Annotated[float, Meta(gt=0)] | None = None
    window: LimitWindow = "monthly"
    rate_factor: Annotated[float, Meta(gt=0)] = 1.0


class PriceSources(Struct, frozen=True):
    litellm: Annotated[str, Meta(pattern="^https?://")] = (
        "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
    )
    models_dev: Annotated[str, Meta(pattern="^https?://")] = "https://models.dev/api.json"


class Pricing(Struct, frozen=True):
    path: Path | None = None
    sources: PriceSources = PriceSources()
    refresh: PriceRefresh = PriceRefresh()


class Tags(Struct, frozen=True):
    project: Tag | None = None
    client: Tag | None = None
    cost_center: Tag | None = None


class AllocationRule(Struct, frozen=True):
    repo: str | None = None
    dir: AbsoluteGlob | None = None
    branch_prefix: str | None = None
    harness: Harness | None = None
    tags: Tags = Tags()


class Allocation(Struct, frozen=True):
    rules: list[AllocationRule] = []


class Transcripts(Struct, frozen=True):
    enabled: bool = True
    root: list[Path] = []

    @property
    def roots(self) -> list[Path]:
        """Empty when the agent's usual places apply."""
        return list(self.root)


class VendorUsage(Struct, frozen=True):
    claude_code_jsonl: Transcripts = Transcripts()
    codex_jsonl: Transcripts = Transcripts()
    opencode: Transcripts = Transcripts()
    gemini_cli: Transcripts = Transcripts()
    pi: Transcripts = Transcripts()
    claude_usage_meter: vendors.UsageMeter = vendors.UsageMeter()
    claude_code_oauth: vendors.ClaudeCodeSignIn = vendors.ClaudeCodeSignIn()
    codex_app_server: vendors.CodexAppServer = vendors.CodexAppServer()
    anthropic: vendors.AnthropicAdmin = vendors.AnthropicAdmin()
    github_copilot: vendors.Copilot = vendors.Copilot()
    cursor: vendors.Cursor = vendors.Cursor()
    fireworks: vendors.Fireworks = vendors.Fireworks()
    accounts: vendors.Accounts = vendors.Accounts()


class Statusline(Struct, frozen=True):
    enabled: bool = True
