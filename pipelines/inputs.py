"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from ..settings import clock, periods, rates, scratch
from ..settings.config import load_config
from ..settings.cuts import CUTS
from ..settings.tasks import read_tasks
from ..settings.thresholds.story import IDLE_MINUTES
from ..wiring.hooks import installed_hooks
from .git.inputs import GIT_INPUTS
from .lake.layout import configured_lake

# A function, or the module of this folder that has a function of that name and loads when needed.
INPUTS: dict[str, Callable[..., Any] | str] = {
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
    "replies": "replies",
    "rate_card": rates.rate_card,
    "allocation_rules": lambda: load_config().allocation.rules,
    "budgets": lambda: load_config().budgets,
    "routing_rules": lambda: load_config().optimizer.ranked_rules(),
    "plan_bindings": "plans",
    "plan_periods": "plans",
    "price_rates": "plans",
    "budget_trends": "budgets",
    "plan_tiers": "plan_tiers",
    "known_advice": "advice",
    "anomaly_answers": "coach_figures",
    "known_bands": "results",
    "known_waste": "waste",
    "known_coaching": "evidence",
    "coach_rungs": "evidence",
    "context_limits": lambda: load_config().coaching.context_limits,
    "fmt_runs": "fmt_runs",
    "command_fmt": lambda: load_config().optimizer.command_fmt,
    "installed_hooks": installed_hooks,
    "instruction_files": "instruction_files",
    "vendor_faults": "vendors.polls",
    "repo_names": lambda: load_config().team.repo_names,
    "other_machines": lambda: list(configured_lake().others()),
    **GIT_INPUTS,
}
