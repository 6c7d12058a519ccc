"""The stage graph."""

import inspect
from dataclasses import dataclass
from graphlib import TopologicalSorter

from ...pipelines.inputs import INPUTS
from ...pipelines.readers.rows import TABLES
from ...pipelines.runner import needs, stages
from ..options import NoOptions


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    needs: list[str]
    grain: str


@dataclass(frozen=True, slots=True)
class Pipeline:
    tables: list[str]
    inputs: list[str]
    stages: list[Stage]  # each after those it needs


def build(options: NoOptions) -> Pipeline:
    known = stages()
    graph = {name: needs(stage) for name, stage in known.items()}
    ordered = [name for name in TopologicalSorter(graph).static_order() if name in graph]
    return Pipeline(
        list(TABLES),
        sorted({"window", *INPUTS}),
        [
            Stage(name, graph[name], _first_paragraph(inspect.getdoc(known[name]) or ""))
            for name in ordered
        ],
    )


def _first_paragraph(text: str) -> str:
    return " ".join(text.partition("\n\n")[0].split())
