"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from typing import Any

from ..settings import clock, periods, rates, scratch
from ..settings.config import load_config
from ..settings.cuts import CUTS
from ..wiring.hooks import installed_hooks
from .advice import known_advice
from .budgets import budget_trends
from .instruction_files import instruction_files
from .plan_tiers import plan_tiers
from .later import stored_or
from .plans import plan_bindings, plan_periods, price_rates

INPUTS: dict[str, Callable[..., Any]] = {
    "now": clock.now,
    "home": scratch.home,
    "temp_roots": scratch.temp_roots,
    "only_harness": lambda: None,
    "include_scratch": lambda: False,
    "zone": lambda: periods.zone().key,
    "cut": lambda: CUTS["model"],
    "faults": lambda: (),
    "top": lambda: 0,
    "session_prefix": lambda: "",
    "forecast_days": lambda: 7,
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
    "installed_hooks": installed_hooks,
    "instruction_files": instruction_files,
}
