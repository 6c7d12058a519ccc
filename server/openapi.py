"""The OpenAPI document. Results' classes load Polars, so their schemas are made in the worker."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi

from ..reports.actions import ACTIONS
from ..reports.endpoints import ENDPOINTS, Callee
from ..reports.health import version
from ..reports.options import NoOptions
from .answers import Answers
from .guard import PROBES

Json = dict[str, Any]
PROBLEM = {
    "type": "object",
    "properties": {"error": {"type": "string"}, "hint": {"type": "string"}},
    "required": ["error", "hint"],
}
PROBLEMS = {
    "400": "A parameter is unknown, missing or cannot be used.",
    "401": "The token is missing or wrong.",
    "403": "The Host or Origin is foreign, or the change is one for a terminal.",
    "404": "There is no such route.",
    "409": "It cannot be done as things stand, such as with a config file that does not parse.",
    "413": "The body is over 1 MB.",
    "415": "The body is not application/json.",
}

router = APIRouter()


@router.get("/api/openapi.json", summary="Describe this API.")
async def openapi(request: Request) -> Json:
    answers: Answers = request.app.state.answers
    results, shapes = await answers.read("reports.schemas.result_schemas")
    number = version.build(NoOptions()).version
    document = get_openapi(title="TokenOps", version=number, routes=request.app.routes)
    paths = document["paths"]
    for method, table in (("get", ENDPOINTS), ("post", ACTIONS)):
        for route, callee in table.items():
            operation = _operation(method, callee, results[method, route])
            paths.setdefault(f"/api/{route}", {})[method] = operation
    refusals = {
        status: {"description": text} | _json({"$ref": "#/components/schemas/Problem"})
        for status, text in PROBLEMS.items()
    }
    for path in paths.keys() - PROBES:
        for operation in paths[path].values():
            operation["responses"].pop("422", None)  # FastAPI's name for our 400
            operation["responses"] |= refusals
            operation["security"] = [{"token": []}]
    components = document.setdefault("components", {})
    components["schemas"] = components.get("schemas", {}) | shapes | {"Problem": PROBLEM}
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document


def _operation(method: str, callee: Callee, result: Json) -> Json:
    name = callee.route.translate(str.maketrans("/-", "__", "{}"))
    operation: Json = {
        "operationId": f"{method}_{name}",
        "summary": callee.summary,
        "responses": {"200": {"description": "The result."} | _json(result)},
    }
    parameters = callee.parameters
    if method == "post":
        body = {
            "type": "object",
            "properties": {name: each.schema() for name, each in parameters.items()},
            "required": [name for name, each in parameters.items() if each.required],
            "additionalProperties": False,
        }
        return operation | {"requestBody": {"required": True} | _json(body)}
    operation["parameters"] = [
        {
            "name": name,
            "in": "path" if (in_path := f"{{{name}}}" in callee.route) else "query",
            "required": in_path or each.required,
            "description": each.help,
            "schema": each.schema(),
        }
        for name, each in parameters.items()
    ]
    return operation


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
