"""Evaluating a definition's expressions and filling in its templates."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathTypeError
from jmespath.functions import Functions

from .functions import FUNCTIONS, as_text, call, holds

Values = dict[str, Any]
SLOT = re.compile(r"\$\{([^}]*)\}")


class _Functions(Functions):
    def __init__(self, values: Values) -> None:
        self.values = values

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        if function_name == "top":  # inside a filter, JMESPath sees only the item
            return self.values
        if function_name in FUNCTIONS:
            return call(function_name, resolved_args)
        try:
            return super().call_function(function_name, resolved_args)
        except JMESPathTypeError:
            return None  # most often of a field that is missing


_compiled = cache(jmespath.compile)


def evaluate(expression: str, values: Values) -> Any:
    if not expression:
        return None
    options = jmespath.Options(custom_functions=_Functions(values))
    try:
        return _compiled(expression).search(values, options)
    except TypeError:  # a string was compared with a number
        return None


def is_true(expression: str, values: Values) -> bool:
    return holds(evaluate(expression, values))


def each_of(each: str, when: str, values: Values) -> list[Values]:
    """The values once for each item, as `it`, that meets the condition."""
    found = evaluate(each, values) if each else [values.get("it")]
    items = found if isinstance(found, list) else [] if found is None else [found]
    return [
        seen for seen in (values | {"it": it} for it in items) if not when or is_true(when, seen)
    ]


def fill(template: str, values: Values, escape: Callable[[str], str] = str) -> str | None:
    """None if any value in it is unknown."""
    pieces = SLOT.split(template)
    found = [evaluate(expression, values) for expression in pieces[1::2]]
    if any(value is None or value == "" for value in found):
        return None
    pieces[1::2] = [escape(as_text(value)) for value in found]
    return "".join(pieces)


def fill_json(shape: Any, values: Values) -> Any:
    """A string that is one slot and no more keeps its value's type."""
    if isinstance(shape, dict):
        return {key: fill_json(each, values) for key, each in shape.items()}
    if isinstance(shape, list):
        return [fill_json(each, values) for each in shape]
    if not isinstance(shape, str):
        return shape
    return evaluate(slot[1], values) if (slot := SLOT.fullmatch(shape)) else fill(shape, values)
