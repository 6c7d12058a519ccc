"""The upstreams that the proxy may forward to."""

import re
from collections.abc import Iterable

from ..errors import UsageError
from ..values import Checked

# A preset only saves typing its URL. Nothing is forwarded to one that is not in the config.
PRESETS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "cohere": "https://api.cohere.com",
    "mistral": "https://api.mistral.ai",
    "groq": "https://api.groq.com/openai",
    "deepseek": "https://api.deepseek.com",
    "xai": "https://api.x.ai",
    "perplexity": "https://api.perplexity.ai",
    "fireworks": "https://api.fireworks.ai/inference",
    "cerebras": "https://api.cerebras.ai",
    "together": "https://api.together.xyz",
    "openrouter": "https://openrouter.ai/api",
    "vercel": "https://ai-gateway.vercel.sh",
    "ollama": "http://localhost:11434",
    "lmstudio": "http://localhost:1234",
    "litellm": "http://localhost:4000",
}
OWN_ROUTES = ("api", "dashboard", "healthz", "metrics", "readyz", "version")
SOURCE = "proxy"
UNKNOWN_USAGE = "proxy_usage_unknown"  # the event for a response that did not say all it used
_URL = r"https?://(?:\[[0-9a-f:.]+\]|[\w.-]+)(?::([0-9]{1,5}))?(?:/[\w.~%:@+=,-]+)*"


class Upstream(Checked):
    allowed = "an http or https URL with no user, password or query, such as https://api.x.ai"

    @staticmethod
    def tidy(text: str) -> str | None:
        found = re.fullmatch(_URL, text.rstrip("/"), re.ASCII | re.IGNORECASE)
        return found[0] if found and 0 < int(found[1] or 80) < 1 << 16 else None


def check_provider_names(names: Iterable[str]) -> None:
    """A name is the first part of a path on the daemon."""
    for name in names:
        if name in OWN_ROUTES:
            raise ValueError(f"The daemon itself serves /{name}. Give the provider another name.")
        if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", name):
            raise ValueError("Name a provider with up to 40 small letters, digits, - and _.")


def upstream_for(name: str, url: str | None) -> str:
    """The URL to store for a provider: the one given, else its preset's."""
    if not (url := url or PRESETS.get(name)):
        raise UsageError(f"That is no preset, so give its URL too. Presets: {', '.join(PRESETS)}.")
    try:
        check_provider_names([name])
        return str(Upstream(url))
    except ValueError as error:
        raise UsageError(str(error)) from None
