"""Alembic's entry point, run on the connection that `service.storage.migrate` opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
