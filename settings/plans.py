"""The plan catalog. A row of `plans.csv` holds from its date until the plan's next row."""

import csv
from datetime import UTC, date, datetime, time
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

DAYS_IN_MONTH = 30.436875
WINDOW_COLUMNS = {300: "five_hours", 10_080: "week"}
BY_USE = ("claude-enterprise", "pay-as-you-go")
RENAMED = {"claude-max": "claude-max-5x", "claude-ultra": "claude-max-20x"}
# What agents call a provider, where that is not the catalog's name for it.
PROVIDER_NAMES = {
    "openai-codex": "openai",
    "github-copilot": "github",
    "google": "gemini",
    "google-gemini-cli": "gemini",
    "zai-coding-plan": "zai",
    "minimax-coding-plan": "minimax",
    "alibaba-coding-plan": "alibaba",
}
# These sell tokens and no plan, so their use is billed even while no plan says so.
BY_TOKEN = (
    *("azure", "bedrock", "deepinfra", "deepseek", "fireworks", "groq", "huggingface", "moonshot"),
    *("openrouter", "together", "vercel", "vertex"),
)
# What cards call a provider, which is accepted wherever its id is.
LABELS = {
    "anthropic": "Claude",
    "openai": "Codex",
    "gemini": "Gemini",
    "github": "Copilot",
    "cursor": "Cursor",
    "openai-api": "OpenAI API",
    "xai": "xAI",
}
PRODUCTS = {"claude-code": "anthropic", "chatgpt": "openai", "gemini-cli": "gemini"}
SPELLINGS = PROVIDER_NAMES | PRODUCTS | {shown.lower(): name for name, shown in LABELS.items()}


class Plan(NamedTuple):
    id: str
    provider: str | None  # None for a plan that any provider can have
    display: str
    monthly_usd: float | None
    per_seat: bool
    family: str | None  # tiers whose allowances are multiples of one another
    since: date
    until: date  # not included
    allowance: str
    multiples: dict[int, float | None]  # of the base tier, by window minutes; None: no such window

    @property
    def covers(self) -> bool:
        """Whether the fee pays for usage, which is otherwise billed by the token."""
        return self.id not in BY_USE

    def span(self) -> tuple[datetime, datetime]:
        """When these terms start and end. The catalog's days are those of UTC."""
        return datetime.combine(self.since, time(), UTC), datetime.combine(self.until, time(), UTC)


@cache
def versions() -> dict[str, list[Plan]]:
    """Each plan's terms, oldest first."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        plans = list(map(_plan, csv.DictReader(file)))
    found = {name: list(rows) for name, rows in groupby(plans, lambda plan: plan.id)}
    for rows in found.values():
        for at, later in enumerate(rows[1:]):
            rows[at] = rows[at]._replace(until=later.since)
    return found


def catalog(day: date) -> list[Plan]:
    """The plans on offer that day."""
    return [plan for rows in versions().values() for plan in rows if plan.since <= day < plan.until]


def provider_named(name: str) -> str:
    return SPELLINGS.get(name := name.strip().lower(), name)


def plan_named(provider: str, name: str) -> str:
    """The plan's id. Raises ValueError for one that the provider does not have."""
    wanted = name.strip().lower()
    if provider == "anthropic" and "enterprise" in wanted and "seat" in wanted:
        raise ValueError(
            "Seat-based Enterprise, an allowance with metered overflow, is not modelled. "
            "Give subscription to see its windows, or claude-enterprise for its spend limit."
        )
    known = [each for each, rows in versions().items() if rows[0].provider in (provider, None)]
    if (found := RENAMED.get(wanted, wanted)) not in known:
        seller = f", but of {versions()[found][0].provider}" if found in versions() else ""
        raise ValueError(
            f"{name!r} is no plan of {provider}{seller}. Give one of: {', '.join(known)}."
        )
    return found


def _plan(row: dict[str, str]) -> Plan:
    def number(column: str) -> float | None:
        return float(row[column]) if row[column] else None

    return Plan(
        row["id"],
        row["provider"] or None,
        row["display"],
        number("monthly_usd"),
        bool(row["per_seat"]),
        row["family"] or None,
        date.fromisoformat(row["since"]) if row["since"] else date.min,
        date.max,
        row["allowance"],
        {minutes: number(column) for minutes, column in WINDOW_COLUMNS.items()},
    )
