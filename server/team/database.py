"""Open SQLite or PostgreSQL, and bring its tables up to date."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from ...settings.errors import TokenOpsError, UsageError
from ...settings.files import private_folder

URL_VARIABLE = "TOKENOPS_SERVER_DATABASE_URL"
PRAGMAS = ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON")


def address(text: str, *, is_argument: bool = False) -> URL:
    if "://" not in text:
        return URL.create("sqlite", database=str(Path(text).expanduser().absolute()))
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgres", "postgresql"):
        raise UsageError("The database must be a file's path or a postgresql:// URL.")
    if is_argument and (url.password or "password" in url.query):
        raise UsageError(
            f"Other users can read a password in an argument. Put the URL in {URL_VARIABLE}, "
            "or the password in PGPASSWORD or ~/.pgpass."
        )
    return url.set(drivername="postgresql+psycopg")


def described(url: URL) -> str:
    if url.drivername == "sqlite":
        return str(url.database)
    return f"PostgreSQL database {url.database} on {url.host or 'this machine'}"


def connect(url: URL) -> Engine:
    if url.drivername == "sqlite":
        engine = _sqlite(url)
    else:
        engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
    try:
        with engine.begin() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__package__}:migrations")
            command.upgrade(config, "head")
    except (DBAPIError, CommandError) as error:
        engine.dispose()
        newer = "a newer TokenOps wrote it. Upgrade this one"
        cause = str(error.orig).partition("\n")[0] if isinstance(error, DBAPIError) else newer
        raise TokenOpsError(f"Cannot open {described(url)}: {cause}.") from None
    return engine


def _sqlite(url: URL) -> Engine:
    path = Path(str(url.database))
    private_folder(path.parent)
    path.touch(0o600)  # SQLite gives its journal the same mode
    # SQLite has one writer, so requests queue for one connection and never poll for a lock.
    engine = create_engine(url, pool_size=1, max_overflow=0, pool_timeout=120, hide_parameters=True)

    def prepare(connection: Any, _: Any) -> None:
        connection.isolation_level = None
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    event.listen(engine, "connect", prepare)
    event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN IMMEDIATE"))
    return engine
