"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from ..settings import clock, periods, rates, scratch
from ..settings.config import load_config
from ..settings.cuts import CUTS
from ..settings.story import IDLE_MINUTES
from ..settings.tasks import read_tasks
from ..wiring.hooks import installed_hooks
from .advice import known_advice
from .budgets import budget_trends
from .git.inputs import GIT_INPUTS
from .instruction_files import instruction_files
from .plan_tiers import plan_tiers
from .later import stored_or
from .plans import plan_bindings, plan_periods, price_rates
from .replies import replies
from .waste import known_waste

INPUTS: dict[str, Callable[..., Any]] = {
    "now": clock.now,
    "home": scratch.home,
    "temp_roots": scratch.temp_roots,
    "only_harness": lambda: None,
    "include_scratch": lambda: False,
    "zone": lambda: periods.zone().key,
    "cut": lambda: CUTS["model"],
    "period": lambda window: window,
    "faults": lambda: (),
    "top": lambda: 0,
    "marked_tasks": lambda: read_tasks()[0],
    "session_prefix": lambda: "",
    "forecast_days": lambda: 7,
    "idle_gap": lambda: timedelta(minutes=IDLE_MINUTES),
    "replies": replies,
    "rate_card": rates.rate_card,
    "allocation_rules": lambda: load_config().allocation.rules,
    "budgets": lambda: load_config().budgets,
    "plan_bindings": plan_bindings,
    "plan_periods": plan_periods,
    "price_rates": price_rates,
    "budget_trends": budget_trends,
    "plan_tiers": plan_tiers,
    "known_advice": known_advice,
    "known_bands": lambda spend_bands: stored_or("spend_bands", spend_bands),
    "known_waste": known_waste,
    "context_limits": lambda: load_config().coaching.context_limits,
    "installed_hooks": installed_hooks,
    "instruction_files": instruction_files,
    **GIT_INPUTS,
}
