"""A data set keeps the columns that it was read like, and a job its cautions."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("datasets", sa.Column("earlier", sa.JSON))
    op.add_column("jobs", sa.Column("cautions", sa.JSON))
