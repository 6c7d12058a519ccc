"""What an MCP tool takes and gives, worked out from the endpoints and actions behind it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from mcp import types

from ...reports.actions import ACTIONS, Action
from ...reports.endpoints import ENDPOINTS, Endpoint, Parameter
from ...reports.registry import report_named
from ...settings.errors import UsageError

Json = dict[str, Any]
View = Endpoint | Action
# What MCP adds to a report's own parameters.
EXTRAS = {
    "quote": Parameter("quote", bool, "Also give prompt text, titles and paths.", False),
    "limit": Parameter("limit", int, "The most rows to give.", None),
    "all": Parameter("all", bool, "All of history, in place of days.", False),
}
CUT = {
    "type": "array",
    "description": "Only there if lists were cut short: which, and how much of each is shown.",
}


def get(route: str, **renamed: str) -> Endpoint:
    return replace(found := ENDPOINTS[route], renamed={**found.renamed, **renamed})


def unrouted(command: str) -> Endpoint:
    return Endpoint(route=command, summary=report_named(command).summary, command=command)


def post(route: str, **renamed: str) -> Action:
    return replace(found := ACTIONS[route], renamed={**found.renamed, **renamed})


def extras(view: View) -> dict[str, Parameter]:
    if isinstance(view, Action):
        return {}
    of_sessions = {"days", "include_scratch"} <= view.parameters.keys()
    return {
        name: parameter
        for name, parameter in EXTRAS.items()
        if name not in view.parameters and (name != "all" or of_sessions)
    }


@dataclass(frozen=True)
class Tool:
    short_name: str
    title: str
    purpose: str
    views: dict[str, View]
    selector: str | None = "view"  # with None, the arguments given choose the view
    has_default: bool = True

    @property
    def name(self) -> str:
        return f"tokenops_{self.short_name}"

    def chosen(self, arguments: Json) -> tuple[str, Json]:
        """The view's name, and the arguments that are for it."""
        given = {name: value for name, value in arguments.items() if value is not None}
        first, *later = self.views
        if self.selector is None:
            for name in later:  # one that is asked for wins over the default
                takes = self.views[name].parameters.keys()
                if given.keys() & takes:
                    unused = self.views[first].parameters.keys() - takes
                    return name, {key: given[key] for key in given.keys() - unused}
            return first, given
        name = given.pop(self.selector, first if self.has_default else None)
        if not isinstance(name, str) or name not in self.views:
            raise UsageError(f"Give {self.selector} as one of: {', '.join(self.views)}.")
        return name, given

    def listed(self) -> types.Tool:
        actions = [view for view in self.views.values() if isinstance(view, Action)]
        lines = [
            f"{self.selector} {name}: {view.summary}" if self.selector else view.summary
            for name, view in self.views.items()
        ]
        return types.Tool(
            name=self.name,
            title=self.title,
            description="\n".join([self.purpose, *lines]),
            input_schema=self._input(),
            output_schema=self._output(),
            annotations=types.ToolAnnotations(
                title=self.title,
                read_only_hint=not actions,
                destructive_hint=any(action.setting for action in actions),  # it replaces a value
                idempotent_hint=all(action.setting for action in actions),
                open_world_hint=False,
            ),
        )

    def _input(self) -> Json:
        """One flat object, as clients refuse a schema with alternatives at its top."""
        uses: dict[str, dict[str, Parameter]] = defaultdict(dict)
        for view_name, view in self.views.items():
            for name, parameter in (view.parameters | extras(view)).items():
                uses[name][view_name] = parameter
        properties = {name: self._property(by_view) for name, by_view in uses.items()}
        required = [
            name
            for name, by_view in uses.items()
            if sum(each.required for each in by_view.values()) == len(self.views)
        ]
        if self.selector:
            default = {"default": next(iter(self.views))} if self.has_default else {}
            choice = {"type": "string", "enum": list(self.views), **default}
            properties = {self.selector: choice, **properties}
            required += [] if self.has_default else [self.selector]
        shape = {"type": "object", "properties": properties, "additionalProperties": False}
        return shape | ({"required": required} if required else {})

    def _property(self, by_view: dict[str, Parameter]) -> Json:
        first, *others = (parameter.schema() for parameter in by_view.values())
        shared = {
            key: value
            for key, value in first.items()
            if all(other.get(key) == value for other in others)
        }
        description = first["description"]
        if len(by_view) < len(self.views):
            shared.pop("default", None)  # a client that fills it in would break the other views
            description += f" For: {', '.join(by_view)}." if self.selector else ""
        return shared | {"description": description}

    def _output(self) -> Json:
        """The outline alone: each payload's whole schema is in the OpenAPI document."""
        if not self.selector:
            return {"type": "object", "properties": {"cut": CUT}}
        payloads = {name: {"type": ["object", "array"]} for name in self.views}
        choice = {self.selector: {"type": "string", "enum": list(self.views)}}
        properties = choice | payloads | {"cut": CUT}
        return {"type": "object", "properties": properties, "required": [self.selector]}
