"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from typing import Any

from ..settings import clock, periods, rates, scratch
from ..settings.config import load_config
from ..settings.cuts import CUTS
from ..wiring.hooks import installed_hooks
from .instruction_files import instruction_files

INPUTS: dict[str, Callable[..., Any]] = {
    "now": clock.now,
    "home": scratch.home,
    "temp_roots": scratch.temp_roots,
    "only_harness": lambda: None,
    "include_scratch": lambda: False,
    "zone": lambda: periods.zone().key,
    "cut": lambda: CUTS["model"],
    "top": lambda: 0,
    "session_prefix": lambda: "",
    "forecast_days": lambda: 7,
    "rate_card": rates.rate_card,
    "allocation_rules": lambda: load_config().allocation.rules,
    "budgets": lambda: load_config().budgets,
    "installed_hooks": installed_hooks,
    "instruction_files": instruction_files,
}
