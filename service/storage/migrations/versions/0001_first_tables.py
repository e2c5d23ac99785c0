"""The first tables."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

VERSION = ["model_versions.name", "model_versions.version"]


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def serial() -> sa.Column[int]:
    return sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def created() -> list[sa.Column[Any]]:
    return [required("created_by", sa.Text), required("created_at", sa.DateTime)]


def upgrade() -> None:
    installation = op.create_table(
        "installation", required("id", sa.Text), required("revision", sa.BigInteger)
    )
    op.bulk_insert(installation, [{"id": secrets.token_hex(4), "revision": 0}])
    op.create_table(
        "datasets",
        serial(),
        required("id", sa.Text, unique=True),
        required("name", sa.Text),
        required("rows", sa.BigInteger),
        required("sha256", sa.Text),
        required("folder", sa.Text),
        required("columns", sa.JSON),
        required("notes", sa.JSON),
        required("options", sa.JSON),
        *created(),
    )
    op.create_table(
        "jobs",
        serial(),
        required("id", sa.Text, unique=True),
        required("kind", sa.Text),
        required("dataset", sa.Text),
        required("request", sa.JSON),
        required("request_sha256", sa.Text),
        sa.Column("idempotency_key", sa.Text),
        required("state", sa.Text, index=True),
        required("progress", sa.Float),
        required("stage", sa.Text),
        required("curve", sa.JSON),
        required("attempt", sa.Integer),
        required("crashes", sa.Integer),
        required("heartbeat", sa.BigInteger),
        sa.Column("model_name", sa.Text),
        sa.Column("model_version", sa.Integer),
        sa.Column("result", sa.JSON),
        sa.Column("error", sa.JSON),
        sa.Column("folder", sa.Text),
        required("files", sa.JSON),
        *created(),
        sa.Column("started_at", sa.DateTime),
        sa.Column("finished_at", sa.DateTime),
        sa.UniqueConstraint("created_by", "idempotency_key"),
    )
    op.create_table(
        "model_names",
        sa.Column("name", sa.Text, primary_key=True),
        required("last_version", sa.Integer),
    )
    op.create_table(
        "model_versions",
        serial(),
        required("name", sa.Text),
        required("version", sa.Integer),
        required("folder", sa.Text),
        required("manifest_sha256", sa.Text),
        required("summary", sa.JSON),
        *created(),
        sa.UniqueConstraint("name", "version"),
    )
    op.create_table(
        "aliases",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("alias", sa.Text, primary_key=True),
        required("version", sa.Integer),
        sa.ForeignKeyConstraint(["name", "version"], VERSION),
    )
    op.create_table(
        "drift_counts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        required("counts", sa.JSON),
        sa.ForeignKeyConstraint(["name", "version"], VERSION, ondelete="CASCADE"),
    )
    op.create_table(
        "fhir_mappings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("revision", sa.BigInteger, primary_key=True),
        sa.Column("mapping", sa.JSON),
        required("inputs", sa.JSON),
        sa.Column("inherited_from", sa.Text),
        *created(),
        sa.ForeignKeyConstraint(["name", "version"], VERSION, ondelete="CASCADE"),
    )
    op.create_table(
        "card_feedback",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("card", sa.Text, primary_key=True),
        required("outcome", sa.Text),
        required("at", sa.DateTime),
        sa.ForeignKeyConstraint(["name", "version"], VERSION, ondelete="CASCADE"),
    )
    op.create_table(
        "seen_tokens",
        sa.Column("sha256", sa.Text, primary_key=True),
        required("expires_at", sa.DateTime),
    )
    op.create_table(
        "keys",
        serial(),
        required("name", sa.Text, unique=True),
        required("sha256", sa.Text, unique=True),
        required("role", sa.Text),
        sa.Column("models", sa.JSON),
        sa.Column("requests_per_minute", sa.Integer),
        sa.Column("expires_at", sa.DateTime),
        sa.Column("revoked_at", sa.DateTime),
        *created(),
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text, primary_key=True),
        required("key_sha256", sa.Text),
        required("expires_at", sa.DateTime),
    )
    op.create_table(
        "backup_leases",
        sa.Column("id", sa.Text, primary_key=True),
        required("expires_at", sa.DateTime),
    )
    op.create_table(
        "audit",
        serial(),
        required("id", sa.Text, unique=True),
        required("at", sa.DateTime),
        required("actor", sa.Text, index=True),
        required("action", sa.Text, index=True),
        required("target", sa.Text, index=True),
        required("details", sa.JSON),
    )
    make_audit_append_only()


def make_audit_append_only() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER audit_no_{change} BEFORE {change} ON audit "
                "BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END"
            )
        return
    op.execute(
        "CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'the audit log is append-only'; END $$"
    )
    op.execute(
        "CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit "
        "FOR EACH STATEMENT EXECUTE FUNCTION refuse_audit_change()"
    )
