"""The clients and API keys on this machine. It reads no credential, and writes nothing."""

import os
from dataclasses import dataclass

from ...settings.paths import tilde
from ...wiring.clients import CLIENTS, claude_state_file
from ...wiring.reported_plans import claude_plans
from ..options import NoOptions
from ..private import Private

PLAN_SELLERS = {
    "claude-code": "anthropic",
    "claude-desktop": "anthropic",
    "codex": "openai",
    "cursor": "cursor",
    "gemini-cli": "gemini",
}
KEY_VARIABLES = {
    "ANTHROPIC_API_KEY": "anthropic",
    "OPENAI_API_KEY": "openai",
    "GEMINI_API_KEY": "gemini",
    "GOOGLE_API_KEY": "gemini",
    "MISTRAL_API_KEY": "mistral",
    "DEEPSEEK_API_KEY": "deepseek",
    "GROQ_API_KEY": "groq",
    "XAI_API_KEY": "xai",
    "OPENROUTER_API_KEY": "openrouter",
}


@dataclass(frozen=True, slots=True)
class Found:
    client: str
    label: str
    found_at: Private[str]
    provider: str | None  # who sells a plan for it
    plan: str | None  # the one that its settings name
    command: str | None  # records the plan


@dataclass(frozen=True, slots=True)
class Key:
    variable: str
    provider: str
    basis: str = "metered"  # a key has no plan to bind


@dataclass(frozen=True, slots=True)
class Detected:
    clients: list[Found]
    api_keys: list[Key]


def build(options: NoOptions) -> Detected:
    fits, _ = claude_plans(claude_state_file())
    clients: list[Found] = []
    for client in CLIENTS.values():
        if place := client.evidence():
            provider = PLAN_SELLERS.get(client.id)
            plan = fits[0] if provider == "anthropic" and len(fits) == 1 else None
            command = f"tokenops plan set {provider} {plan or 'PLAN'}" if provider else None
            clients.append(Found(client.id, client.label, tilde(place), provider, plan, command))
    keys = [Key(name, seller) for name, seller in KEY_VARIABLES.items() if os.environ.get(name)]
    return Detected(clients, keys)
