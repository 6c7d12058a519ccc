"""The proxy's upstreams, and where to point a client for each."""

from dataclasses import dataclass, replace

from ...settings import daemon
from ...settings.clock import Window
from ...settings.config import load_config
from ...settings.sections.providers import PRESETS
from ..answer import Context
from ..health.options import SourcesOptions
from ..private import Private


@dataclass(frozen=True, slots=True)
class Provider:
    provider: str
    turns: int = 0  # those that no transcript holds
    unknown_usage: int = 0
    upstream: Private[str | None] = None  # None once it is unset


@dataclass(frozen=True, slots=True)
class Providers:
    window: Window
    proxy_url: str
    running: bool
    providers: list[Provider]
    presets: dict[str, str]
    warnings: list[str]


def build(options: SourcesOptions, context: Context) -> Providers:
    config = load_config()
    seen = {row.provider: row for row in context.run.rows("provider_traffic", Provider)}
    rows = [seen.get(name, Provider(name)) for name in sorted({*config.providers, *seen})]
    urls = {name: str(url) for name, url in config.providers.items()}
    providers = [replace(row, upstream=urls.get(row.provider)) for row in rows]
    running = daemon.running() is not None
    url = daemon.local_url(config.listen, config.tls)
    return Providers(context.run.window, url, running, providers, PRESETS, context.warnings)
