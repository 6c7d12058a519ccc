"""A frame's contract is the class named for it: `UsageByModel` for `usage_by_model`."""

import pkgutil
from importlib import import_module
from typing import Annotated

import pandera.polars as pa
import polars as pl

Time = Annotated[pl.Datetime, "ms", "UTC"]


def holds(data: pa.PolarsData, rule: pl.Expr) -> pl.LazyFrame:
    """The result of a cross-column rule. A row whose figures are unknown does not break it."""
    return data.lazyframe.select(rule.fill_null(True))


def contract_of(frame: str) -> type[pa.DataFrameModel]:
    package = import_module(str(__package__))
    name = frame.title().replace("_", "")
    for module in pkgutil.iter_modules(package.__path__):
        if found := getattr(import_module(f".{module.name}", __package__), name, None):
            return found
    raise LookupError(f"{frame} has no contract: add a class {name} to transforms/contracts.")
