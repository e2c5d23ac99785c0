"""The record of decisions, their outcomes, and alerts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "recordings",
        sa.Column("name", sa.Text, primary_key=True),
        *_required(days=sa.Integer, settings=sa.JSON, checked_at=sa.DateTime),
    )
    op.create_table(
        "decisions",
        _serial(),
        *_required(name=sa.Text, version=sa.Integer, case_id=sa.Text, at=sa.DateTime),
        *_required(audit_id=sa.Text, place=sa.BigInteger, actor=sa.Text, action=sa.Text),
        *_required(shown=sa.Boolean, monitored=sa.Boolean, digest=sa.Text),
        *_optional(score=sa.Double, probability=sa.Double, band=sa.Text),
        *_optional(shadow_version=sa.Integer, shadow_score=sa.Double),
        *_optional(shadow_probability=sa.Double, shadow_band=sa.Text, shadow_reply=sa.Text),
        *_required(reply=sa.Text, inputs=sa.Text),
    )
    op.create_index("decisions_by_case", "decisions", ["case_id", "at"])
    op.create_index("decisions_by_request", "decisions", ["audit_id", "place"], unique=True)
    op.create_index("decisions_by_time", "decisions", ["name", "at", "serial"])
    is_due = sa.text("shadow_version IS NOT NULL AND shadow_reply IS NULL")
    op.create_index(
        "decisions_due_a_shadow",
        "decisions",
        ["name", "shadow_version"],
        sqlite_where=is_due,
        postgresql_where=is_due,
    )
    op.create_table(
        "repeats",
        sa.Column("audit_id", sa.Text, primary_key=True),
        sa.Column("place", sa.BigInteger, primary_key=True),
        *_required(name=sa.Text, at=sa.DateTime, places=sa.JSON),
    )
    op.create_index("repeats_by_time", "repeats", ["name", "at"])
    op.create_table(
        "outcomes",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("name", "case_id", "outcome")),
        *_required(value=sa.Text, at=sa.DateTime, known_at=sa.DateTime),
        *_optional(time=sa.Text, first_at=sa.DateTime),
    )
    op.create_table("erasures", _serial(), *_required(name=sa.Text, sha256=sa.Text, at=sa.DateTime))
    op.create_table(
        "alerts",
        _serial(),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        *_required(name=sa.Text, version=sa.Integer, kind=sa.Text, message=sa.Text),
        *_required(raised_at=sa.DateTime, is_sent=sa.Boolean),
        sa.Column("resolved_at", sa.DateTime),
    )
    op.create_index("ix_audit_at", "audit", ["at"])


def _serial() -> sa.Column[int]:
    return sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _optional(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name, kind in kinds.items()]
