"""The team server."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from ..settings.errors import TokenOpsError
from ..settings.extras import needs
from ..settings.paths import data_dir

EXTRA = ("alembic", "authlib", "httpx2", "limits", "psycopg", "sqlalchemy")


def server(
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen.")] = (
        "127.0.0.1:7880"
    ),
    url: Annotated[
        str | None, typer.Option(help="The https:// address that people reach it at.")
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(
            help="A SQLite file, or a postgresql:// URL with no password. Default: "
            "TOKENOPS_SERVER_DATABASE_URL, else team-server.db in the data folder."
        ),
    ] = None,
    new_org: Annotated[
        bool, typer.Option("--new-org", help="Print a link that starts one more organisation.")
    ] = False,
    owner: Annotated[
        str | None, typer.Option(help="Print a sign-in link for an owner who is locked out.")
    ] = None,
    allow_signup: Annotated[
        bool, typer.Option("--allow-signup", help="Let any GitHub account start an organisation.")
    ] = False,
) -> None:
    if not all(map(find_spec, EXTRA)):
        raise TokenOpsError(f"The team server {needs('team')}")
    from ..server.team import serve
    from ..server.team.database import URL_VARIABLE, address, connect, described

    default = os.environ.get(URL_VARIABLE) or str(data_dir() / "team-server.db")
    place = address(database or default, is_argument=bool(database))
    with serve.listening(listen) as listener:
        site = serve.site_of(listener, url, allow_signup)
        engine = connect(place)
        way_in = serve.welcome(engine, site, new_org, owner)
        print(f"Database: {described(place)}\n{way_in}\nServing {site.url}", flush=True)
        serve.serve(engine, site, listener)
