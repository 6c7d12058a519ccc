"""The rules that keep the design: who may import what, and what loads when."""

import ast
import re
import subprocess
import sys

import pytest

from support import ROOT

LAYERS = ["settings", "wiring", "guards", "transforms", "pipelines"]
LAYERS += ["coach", "reports", "sinks", "server", "cli"]
SOURCES = [path for layer in LAYERS for path in sorted((ROOT / layer).rglob("*.py"))]
FORBIDDEN = {
    "settings": {"polars"},
    "guards": {"polars", "rich", "typer", "msgspec"},
    "transforms": {"os", "pathlib", "socket", "time", "subprocess", "httpx", "rich"},
    "pipelines": {"rich", "typer"},
    "pipelines/readers": {"polars"},
}


def imports(path):
    """What a file imports: `.layer` for our own folders, else the library's name."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            base = package[: len(package) + 1 - node.level]
            yield "." + (*base, *(node.module or node.names[0].name).split("."))[0]
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_code_is_in_the_named_folders_only():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} <= set(LAYERS)


def test_a_folder_imports_only_from_those_before_it():
    wrong = [
        (str(path), name)
        for path in SOURCES
        for name in imports(path)
        if name == "tokenops"
        or (
            name[0] == "."
            and LAYERS.index(name[1:]) > LAYERS.index(path.relative_to(ROOT).parts[0])
        )
    ]
    assert wrong == []


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_folder_keeps_to_its_job(folder):
    used = {(p.name, name) for p in (ROOT / folder).rglob("*.py") for name in imports(p)}
    assert {(file, name) for file, name in used if name in FORBIDDEN[folder]} == set()


def test_every_init_is_empty():
    assert [path for path in SOURCES if path.name == "__init__.py" and path.stat().st_size] == []


def test_only_the_clock_reads_the_time():
    reads = re.compile(r"datetime\.(now|utcnow|today)\(|date\.today\(|\btime\.(time|monotonic)")
    readers = [path.name for path in SOURCES if reads.search(path.read_text("utf-8"))]
    assert readers == ["clock.py", "epoch.py"]


def loaded_by(*arguments):
    command = [sys.executable, "-P", "-X", "importtime", "-m", "tokenops.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"polars", "rich", "msgspec"}),
        (["checkup", "--help"], {"polars", "rich", "msgspec"}),
        (["version"], {"polars"}),
        (["status"], {"polars", "ruamel"}),
        (["checkup", "--json"], {"rich", "pandera", "duckdb", "numpy", "pyarrow", "httpx"}),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    loaded = loaded_by(*arguments)
    assert "typer" in loaded
    assert loaded & unwanted == set()
