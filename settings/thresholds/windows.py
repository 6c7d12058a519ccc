"""When a window has reset or is running out, and the days that a plan's card covers."""

from datetime import timedelta

DROP_POINTS = 5  # less is two sessions answered out of order
EVEN_POINTS = 5
EARLY_PERCENT = 10

POLLED = "vendor"  # the `harness` of a reading that a vendor was asked for
# What agents call a plan's main limit. Any other provider's has the provider's name.
MAIN_SERIES = {"anthropic": "claude", "openai": "codex"}

STALE_AFTER = timedelta(hours=1)

USE_DAYS = 7
COST_DAYS = 30
