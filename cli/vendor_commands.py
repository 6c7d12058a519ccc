"""`vendor-usage setup`, `enable`, `backfill` and `probe`."""

from functools import partial
from typing import Annotated, Literal

import typer

from ..settings.errors import UsageError
from .asking import ask_hidden
from .options import JsonOption, NoRestartOption
from .output import present

SourceArgument = Annotated[
    str, typer.Argument(help="Such as claude-subscription. `status --all` lists them.")
]
Browser = Literal["chrome", "arc", "brave", "edge", "chromium", "firefox"]
SECRET_FLAGS = ("--session-key", "--key", "--admin-key", "--cookie", "--oauth-token", "--token")
SecretOption = Annotated[str | None, typer.Option(*SECRET_FLAGS, hidden=True)]
SecretArgument = Annotated[str | None, typer.Argument(hidden=True, metavar="")]


def setup(
    ctx: typer.Context,
    source: SourceArgument,
    stray: SecretArgument = None,
    browser: Annotated[
        Browser | None, typer.Option(help="Read the session from this one.", case_sensitive=False)
    ] = None,
    paste: Annotated[
        bool, typer.Option("--paste", help="Type or pipe the credential, unseen.")
    ] = False,
    paste_request: Annotated[
        bool, typer.Option("--paste-request", help="Paste a request copied as cURL.")
    ] = False,
    use_app_login: Annotated[
        bool, typer.Option("--use-app-login", help="Read the vendor's own app's sign-in.")
    ] = False,
    keychain: Annotated[
        bool, typer.Option("--keychain", help="Read that sign-in from the Keychain.")
    ] = False,
    scope: Annotated[
        str | None, typer.Option("--scope", "--org", help='An organisation or project. "" clears.')
    ] = None,
    base_url: Annotated[str | None, typer.Option(help="A gateway's address.")] = None,
    secret: SecretOption = None,
    no_restart: NoRestartOption = False,
    as_json: JsonOption = False,
) -> None:
    from ..pipelines.vendors.connecting import Terminal, Wish
    from ..reports.vendors import changes

    _refuse(secret or stray)
    wish = Wish(browser, paste, paste_request, use_app_login, keychain, scope, base_url)
    terminal = Terminal(partial(typer.echo, err=True), ask_hidden)
    done = changes.setup(source, wish, terminal, actor="cli")
    present(ctx, done, "vendors.changes", as_json)


def enable(
    ctx: typer.Context,
    source: SourceArgument,
    stray: SecretArgument = None,
    disable: Annotated[
        bool, typer.Option("--disable", help="Turn it off, keeping its credential.")
    ] = False,
    secret: SecretOption = None,
    no_restart: NoRestartOption = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports.vendors import changes

    _refuse(secret or stray)
    done = changes.enable(source, on=not disable, actor="cli")
    present(ctx, done, "vendors.changes", as_json)


def backfill(
    ctx: typer.Context,
    hours: Annotated[int, typer.Option(min=1, max=168, help="How far back to go.")] = 168,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Ask, and store nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    from ..reports.vendors import changes

    present(ctx, changes.backfill(hours, dry_run=dry_run), "vendors.changes", as_json)


def probe(ctx: typer.Context, source: SourceArgument, as_json: JsonOption = False) -> None:
    from ..reports.vendors import changes

    present(ctx, changes.probe(source), "vendors.changes", as_json)


def _refuse(secret: str | None) -> None:
    if secret:
        raise UsageError(
            "A secret is not taken as an argument: other programs see it, and your shell keeps "
            "it. Run `tokenops vendor-usage setup SOURCE --paste`, and type or pipe it there."
        )
