"""A session may stand for a person whom the site's provider named, in place of a key."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("sessions") as sessions:
        sessions.alter_column("key_sha256", existing_type=sa.Text, nullable=True)
        for name in ("person", "role", "username"):
            sessions.add_column(sa.Column(name, sa.Text))
