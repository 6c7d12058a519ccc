"""What stages can ask for besides tables and other stages: all that takes a file or a clock."""

from collections.abc import Callable
from typing import Any

from ..settings import clock, rates, scratch
from ..settings.config import load_config
from ..wiring.hooks import installed_hooks
from .instruction_files import instruction_files

INPUTS: dict[str, Callable[..., Any]] = {
    "now": clock.now,
    "home": scratch.home,
    "temp_roots": scratch.temp_roots,
    "only_harness": lambda: None,
    "include_scratch": lambda: False,
    "rate_card": rates.rate_card,
    "allocation_rules": lambda: load_config().allocation.rules,
    "installed_hooks": installed_hooks,
    "instruction_files": instruction_files,
}
