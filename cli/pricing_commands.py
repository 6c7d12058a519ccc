"""The `pricing` commands that change something."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..reports.done import Done
from ..settings.errors import UsageError
from .options import ColorOption, JsonOption, NoColorOption, NoRestartOption
from .output import present, tell

if TYPE_CHECKING:
    from ..settings.edits import Change

ModelArgument = Annotated[str, typer.Argument(help="A model id, or the start of one and then *.")]
ProviderOption = Annotated[
    str | None, typer.Option("--provider", help="The model's maker, if the card does not know it.")
]


def _price(flag: str, what: str, unit: str = "million tokens") -> Any:
    return typer.Option(flag, metavar="USD", help=f"{what}, per {unit}.")


def refresh(
    ctx: typer.Context,
    source: Annotated[
        Literal["default", "litellm", "models.dev"],
        typer.Option("--source", help="The default is both.", case_sensitive=False),
    ] = "default",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    as_json: JsonOption = False,
    color: ColorOption = None,
    no_color: NoColorOption = False,
) -> None:
    from ..pipelines.prices.refresh import SOURCES, refresh_rates
    from ..reports.pricing.refresh import describe

    sources = list(SOURCES) if source == "default" else [source]
    result = describe(refresh_rates(sources, dry_run=dry_run, actor="cli"), dry_run)
    present(ctx, result, "pricing.refresh", as_json, "never" if no_color else color)


def set_rate(
    model: ModelArgument,
    uncached: Annotated[float | None, _price("--input", "Uncached input")] = None,
    output: Annotated[float | None, _price("--output", "Output")] = None,
    read: Annotated[float | None, _price("--cache-read", "Cache reads")] = None,
    write: Annotated[float | None, _price("--cache-write", "Cache writes")] = None,
    long: Annotated[float | None, _price("--cache-write-1h", "1-hour cache writes")] = None,
    search: Annotated[float | None, _price("--web-search", "Web searches", "thousand")] = None,
    provider: ProviderOption = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..reports.pricing.lint import cautions
    from ..settings import private_rate_edits as edits

    given = zip(edits.KEYS, (uncached, output, read, write, long, search), strict=True)
    if not (prices := {name: price for name, price in given if price is not None}):
        raise UsageError("Give at least one price, such as --input 3 --output 15.")
    done = _done(
        edits.set_rate(model, prices, provider, actor="cli"), "It already has those rates."
    )
    tell(done._replace(warnings=cautions(model)), as_json)


def alias(
    model: Annotated[str, typer.Argument(help="The id that your turns record.")],
    target: Annotated[str, typer.Argument(help="The model whose rates it should take.")],
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..settings.private_rate_edits import set_alias

    tell(_done(set_alias(model, target, actor="cli"), "It already has that alias."), as_json)


def unset(
    model: ModelArgument,
    provider: ProviderOption = None,
    as_json: JsonOption = False,
    no_restart: NoRestartOption = False,
) -> None:
    from ..settings import private_rate_edits as edits

    changes = edits.unset(model, provider, actor="cli")
    tell(_done(changes, "It has no private rate or alias."), as_json)


def _done(changes: "list[Change]", otherwise: str) -> Done:
    from ..settings.paths import tilde
    from ..settings.private_rates import private_path
    from ..settings.schema import dotted

    said = [
        f"Removed {dotted(key)}." if after is None else f"Set {dotted(key)} to {after}."
        for key, _, after in changes
    ]
    said.append(f"Saved {tilde(private_path())}." if changes else f"Nothing changed. {otherwise}")
    return Done(bool(changes), [each.row() for each in changes], said)
