"""The `rules` commands that are more than a report."""

import dataclasses
import re
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from ..reports.rules.options import CompressOptions, ProjectOptions
from ..reports.words import printable
from ..settings.errors import UsageError
from .asking import go_ahead
from .options import JsonOption, YesOption
from .output import present


def _option(name: str) -> Any:
    """The report's own flag and help."""
    field = next(each for each in dataclasses.fields(CompressOptions) if each.name == name)
    return typer.Option(f"--{name.replace('_', '-')}", help=get_args(field.type)[1])


DEFAULT = CompressOptions()
Root = Annotated[str | None, _option("root")]
RepoId = Annotated[str | None, _option("repo_id")]


def compress(
    ctx: typer.Context,
    root: Root = None,
    repo_id: RepoId = None,
    similarity: Annotated[float, _option("similarity")] = DEFAULT.similarity,
    quality_floor: Annotated[float, _option("quality_floor")] = DEFAULT.quality_floor,
    emit_body: Annotated[bool, _option("emit_body")] = False,
    write: Annotated[bool, typer.Option("--write", help="Show the diff, ask, and write.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    from ..pipelines import rule_rewrites
    from ..reports.rules import compression

    if yes and not write:
        raise UsageError("--yes is for --write.")
    options = CompressOptions(root, repo_id, similarity, quality_floor, emit_body)
    result, rewrites = compression.planned(options) if write else (compression.build(options), [])
    for each in rewrites:
        _echo("\n".join(each.diff()), err=as_json)
    if rewrites and not yes:
        go_ahead("Write these changes?", "Nothing was changed.")
    rule_rewrites.write(rewrites)
    result = dataclasses.replace(result, written=[each.name for each in rewrites])
    present(ctx, result, "rules.compression", as_json)
    for file in result.files if emit_body and not as_json else ():
        _echo(f"\n==> {file.source_id} <==\n{file.body}")


def _echo(text: str, err: bool = False) -> None:
    """A file's lines and tabs, but none of its escape sequences."""
    typer.echo(re.sub(r"[^\t\n]+", lambda found: printable(found[0]), text), err=err)


def bench(
    ctx: typer.Context,
    spec: Annotated[Path, typer.Option("--spec", metavar="FILE", help="YAML or JSON.")],
    root: Root = None,
    repo_id: RepoId = None,
    as_json: JsonOption = False,
) -> None:
    from ..reports.rules.bench import benched

    present(ctx, benched(spec.expanduser(), ProjectOptions(root, repo_id)), "rules.bench", as_json)
