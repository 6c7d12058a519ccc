"""The JSON Schema of each route's result, from the class that its function returns."""

from importlib import import_module
from types import SimpleNamespace, UnionType
from typing import Any, get_args, get_type_hints

import msgspec

from .actions import ACTIONS
from .coach import decision
from .endpoints import ENDPOINTS, Endpoint
from .registry import report_named

Json = dict[str, Any]


def result_schemas() -> tuple[dict[tuple[str, str], Json], dict[str, Json]]:
    """By method and route, and the shapes that those refer to."""
    results = {("get", route): _results_of(endpoint) for route, endpoint in ENDPOINTS.items()}
    results |= {("post", route): _returned(action.function) for route, action in ACTIONS.items()}
    classes = list(dict.fromkeys(each for some in results.values() for each in some))
    schemas, shapes = msgspec.json.schema_components(
        classes, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(classes, schemas, strict=True))
    return {
        key: schema_of[some[0]] if len(some) == 1 else {"anyOf": [schema_of[each] for each in some]}
        for key, some in results.items()
    }, _nullable(shapes)


def _results_of(endpoint: Endpoint) -> list[Any]:
    modules = [report_named(endpoint.command).module]
    if endpoint.command == "spend" and "by" in endpoint.parameters:
        modules.append("spend.commits")
    elif endpoint.preset.get("by") == "commit":
        modules = ["spend.commits"]
    builds = (import_module(f".{module}", __package__).build for module in modules)
    return [each for build in builds for each in _returned(build)]


def _returned(function: Any) -> list[Any]:
    alone = SimpleNamespace(__annotations__={"return": function.__annotations__["return"]})
    late = vars(decision)  # `explain` imports it only when it is needed
    hint = get_type_hints(alone, function.__globals__, late)["return"]
    return [
        get_type_hints(each)[field] if (field := getattr(each, "json_field", None)) else each
        for each in (get_args(hint) if isinstance(hint, UnionType) else [hint])
    ]


def _nullable(schema: Any) -> Any:
    """A private field is null in every answer of the API."""
    if isinstance(schema, list):
        return [_nullable(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("x-private"):
        return {"type": "null", "description": "Withheld: it holds a path, a title or prompt text."}
    return {key: _nullable(each) for key, each in schema.items()}
