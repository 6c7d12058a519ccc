"""What a program may ask for: each report under its route, some again with preset options."""

import dataclasses
import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NamedTuple, get_args

import msgspec

from ..settings.errors import UsageError
from .registry import PROGRAM_REPORTS, REPORTS, report_named

MOST = 10**15  # whatever is counted, so that no number overflows a column


class Parameter(NamedTuple):
    option: str
    kind: Any
    help: str
    default: Any  # `dataclasses.MISSING` if it must be given

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    def schema(self) -> dict[str, Any]:
        """With no null in it: an option is left out instead."""
        whole = msgspec.json.schema(self.kind)
        kinds = [each for each in whole.get("anyOf", [whole]) if each.get("type") != "null"]
        default = {} if self.required or self.default is None else {"default": self.default}
        only = kinds[0] if len(kinds) == 1 else {"anyOf": kinds}
        return only | default | {"description": self.help}


@dataclass(frozen=True, kw_only=True)
class Callee:
    """A report or an action, whose parameters are the fields of an options class."""

    route: str
    summary: str
    takes: tuple[str, ...] | None = None  # the options on offer; None for all
    preset: Mapping[str, Any] = field(default_factory=dict[str, Any])  # defaults, or fixed values
    renamed: Mapping[str, str] = field(default_factory=dict[str, str])  # option to parameter

    @property
    def options(self) -> type[Any]:
        raise NotImplementedError

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        parameters: dict[str, Parameter] = {}
        for option in dataclasses.fields(self.options):
            if self.takes is None or option.name in self.takes:
                name = self.renamed.get(option.name, option.name.rstrip("_"))
                kind, help_text = get_args(option.type)
                default = self.preset.get(option.name, option.default)
                parameters[name] = Parameter(option.name, kind, help_text, default)
        return parameters

    def values(self, given: Mapping[str, Any], *, from_text: bool = False) -> dict[str, Any]:
        """Keyword arguments for the options class. A null counts as left out."""
        if unknown := sorted(given.keys() - self.parameters.keys()):
            known = ", ".join(self.parameters) or "none"
            raise UsageError(f"There is no parameter {unknown[0]!r} here. Those that fit: {known}.")
        values = dict(self.preset)
        for name, parameter in self.parameters.items():
            if given.get(name) is not None:
                values[parameter.option] = checked(name, given[name], parameter.kind, from_text)
            elif parameter.required:
                raise UsageError(f"{name} is missing. {parameter.help}")
        return values

    @cached_property
    def lists(self) -> set[str]:
        return {
            name for name, each in self.parameters.items() if each.schema().get("type") == "array"
        }

    @contextmanager
    def wording_errors(self) -> Generator[None]:
        """An error names flags of the command line. Outside a command, name the parameters."""
        try:
            yield
        except UsageError as error:
            names = {each.option.rstrip("_"): name for name, each in self.parameters.items()}
            message = re.sub(
                r"`[^`]*`|--([a-z-]+)",
                lambda found: names.get((found[1] or "").replace("-", "_"), found[0]),
                str(error),
            )
            raise UsageError(message) from None


def checked(name: str, value: Any, kind: Any, from_text: bool = False) -> Any:
    try:
        value = msgspec.convert(value, kind, strict=not from_text)
        if type(value) in (int, float):
            msgspec.convert(value, Annotated[float, msgspec.Meta(ge=-MOST, le=MOST)])
    except msgspec.ValidationError as error:
        raise UsageError(f"{name} cannot be used. {error}.") from None
    return value


@dataclass(frozen=True, kw_only=True)
class Endpoint(Callee):
    command: str

    @property
    def options(self) -> type[Any]:
        return report_named(self.command).options


PERIOD = ("since", "until", "tz")
FILTERS = (*PERIOD, "session", "workflow_id", "agent_id", "include_source")


def _spend(
    name: str, summary: str, takes: tuple[str, ...], preset: dict[str, Any], **renamed: str
) -> Endpoint:
    return Endpoint(
        route=f"spend/{name}",
        summary=summary,
        command="spend",
        takes=takes,
        preset=preset,
        renamed={"include_source": "include_sources", **renamed},
    )


def _renaming(command: str, **renamed: str) -> Endpoint:
    route, summary = command.replace(" ", "/"), report_named(command).summary
    return Endpoint(route=route, summary=summary, command=command, renamed=renamed)


PRESETS = (
    _spend("summary", "Add up a period's usage, model by model.", FILTERS, {"top": 0}),
    _spend("series", "Add up usage by day, week or month.", ("by", *FILTERS), {"by": "day"}),
    _spend("top", "Rank what used the most.", ("by", "top", *FILTERS), {"top": 5}),
    _spend(
        "forecast",
        "Forecast daily API value from the last four weeks.",
        ("forecast_days", "tz", "include_source"),
        {"by": "day", "forecast_days": 7},
        forecast_days="horizon_days",
    ),
    _spend(
        "commits",
        "Show what each commit cost.",
        ("top", *PERIOD),
        {"by": "commit", "top": 20},
        top="limit",
    ),
    _spend(
        "tags",
        "Add up usage by project, client or cost_center.",
        ("by", *PERIOD, "include_source"),
        {"by": "project", "since": "30d", "top": 0},
    ),
    _renaming("rules compress", similarity="similarity_threshold"),
    _renaming(
        "rules inject",
        file="files",
        tool="tools",
        keyword="keywords",
        workflow="workflow_id",
        agent="agent_id",
    ),
    Endpoint(route="data-sources", summary="The same as sources.", command="sources"),
    Endpoint(
        route="decisions/{id}",
        summary="Show a recorded decision, with its evidence.",
        command="explain",
        renamed={"term": "id"},
    ),
    Endpoint(
        route="workflows",
        summary="List workflows, dearest first.",
        command="spend",
        takes=("top", *PERIOD),
        preset={"by": "workflow", "top": 50},
        renamed={"top": "limit"},
    ),
    Endpoint(
        route="plans/session-budget",
        summary=report_named("session budget").summary,
        command="session budget",
        takes=("provider", "account"),
    ),
)
ENDPOINTS = {
    each.route: each
    for each in (
        *(
            Endpoint(route=report.route, summary=report.summary, command=report.command)
            for report in (*REPORTS, *PROGRAM_REPORTS)
            if report.route
        ),
        *PRESETS,
    )
}
