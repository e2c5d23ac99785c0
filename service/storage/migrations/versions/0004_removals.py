"""Deleted things wait in a table until their files are gone."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "removals",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("folder", sa.Text),
    )
