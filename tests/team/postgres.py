"""A real PostgreSQL server on loopback, which wants a password."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psycopg
import pytest

from loopback import reserved_port

PASSWORD = "planted-database-password"


@contextmanager
def postgres():
    """Yields a function that makes an empty database and returns its URL."""
    if not (installed := sorted(Path("/usr/lib/postgresql").glob("*/bin"))):
        pytest.skip("needs PostgreSQL: run .ci/install-postgres")
    port = reserved_port()
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)

        def run(program, *arguments):
            command = [installed[-1] / program, "-D", f"{folder}/data", *arguments]
            quiet = {"stdout": subprocess.DEVNULL, "env": {"LANG": "C.UTF-8"}}
            subprocess.run(command, check=True, user=user, cwd=folder, **quiet)

        run("initdb", "--no-sync", "-U", "team", "--auth=password", "--pwfile=password")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F"
        run("pg_ctl", "-l", "log", "-o", options, "start")
        try:
            yield partial(_new_database, f"postgresql://team:{PASSWORD}@127.0.0.1:{port}")
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def _new_database(server):
    name = f"team_{secrets.token_hex(4)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"
