"""Alembic runs this file, under the name `env_py`, on the connection that `database` opened."""

from alembic import context

if __name__ == "env_py":
    context.configure(connection=context.config.attributes["connection"])
    context.run_migrations()
