"""A model can be retired."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("model_names", sa.Column("retired_at", sa.DateTime))
    op.add_column("model_names", sa.Column("retired_by", sa.Text))
