"""Drift counts are kept apart by who counted them, and gain far values and repeats."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SLOTS, BANDS = 17, 4


def upgrade() -> None:
    columns = [sa.column("name"), sa.column("version"), sa.column("day", sa.Date)]
    before = sa.table("drift_counts", *columns, sa.column("counts", sa.JSON))
    rows = op.get_bind().execute(before.select()).all()
    op.drop_table("drift_counts")
    after = op.create_table(
        "drift_counts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("counter", sa.Text, primary_key=True),
        sa.Column("counts", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(
            ["name", "version"],
            ["model_versions.name", "model_versions.version"],
            ondelete="CASCADE",
        ),
    )
    # Each day is a counter of its own, so patients who stayed for several count once.
    op.bulk_insert(
        after,
        [
            row._asdict() | {"counter": f"{row.version} {row.day}", "counts": _widened(row.counts)}
            for row in rows
        ],
    )


def _widened(counts: list[int]) -> list[int]:
    inputs = (len(counts) - BANDS) // SLOTS - 1
    return [*counts, *[0] * inputs, sum(counts[-BANDS:])]
