"""The SQL tables. A test holds the migrations to them."""

import uuid
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

Row = sa.Row[*tuple[Any, ...]]


class Moment(sa.TypeDecorator[datetime]):
    """A time in UTC, which SQLite would otherwise hand back without its zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    return uuid.uuid4().hex


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _serial() -> sa.Column[int]:
    """The order of insertion, by which lists are paged."""
    return sa.Column("serial", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True)


def _created() -> list[sa.Column[Any]]:
    return [_required("created_by", sa.Text), _required("created_at", Moment, default=now)]


UNFINISHED = ("queued", "running")  # a job's states

metadata = sa.MetaData()
Document = sa.JSON(none_as_null=True)

# One row.
installation = sa.Table(
    "installation",
    metadata,
    _required("id", sa.Text),  # marks the blobs that this database made
    _required("revision", sa.BigInteger),  # raised with keys and models, so replicas notice cheaply
)

datasets = sa.Table(
    "datasets",
    metadata,
    _serial(),
    _required("id", sa.Text, unique=True),
    _required("name", sa.Text),
    _required("rows", sa.BigInteger),
    _required("sha256", sa.Text),
    _required("folder", sa.Text),
    _required("columns", Document),
    _required("notes", Document),
    _required("options", Document),
    *_created(),
    sa.Column("earlier", Document),  # the columns that `like` stood for
)

jobs = sa.Table(
    "jobs",
    metadata,
    _serial(),
    _required("id", sa.Text, unique=True),
    _required("kind", sa.Text),
    _required("dataset", sa.Text),
    _required("request", Document),
    _required("request_sha256", sa.Text),
    sa.Column("idempotency_key", sa.Text),
    _required("state", sa.Text, index=True),
    _required("progress", sa.Float, default=0),
    _required("stage", sa.Text, default=""),
    _required("curve", Document, default=list),
    _required("attempt", sa.Integer, default=1),  # raised at each new enqueueing
    _required("crashes", sa.Integer, default=0),  # the attempts that count against the job
    _required("heartbeat", sa.BigInteger, default=0),  # a counter: machines' clocks may disagree
    sa.Column("model_name", sa.Text),
    sa.Column("model_version", sa.Integer),
    sa.Column("result", Document),
    sa.Column("error", Document),
    sa.Column("folder", sa.Text),
    _required("files", Document, default=list),
    *_created(),
    sa.Column("started_at", Moment),
    sa.Column("finished_at", Moment),
    sa.Column("cautions", Document),
    sa.UniqueConstraint("created_by", "idempotency_key"),
)

# Outlives its versions, so that no number is used twice.
model_names = sa.Table(
    "model_names",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _required("last_version", sa.Integer),
    sa.Column("retired_at", Moment),
    sa.Column("retired_by", sa.Text),
)

model_versions = sa.Table(
    "model_versions",
    metadata,
    _serial(),
    _required("name", sa.Text),
    _required("version", sa.Integer),
    _required("folder", sa.Text),
    _required("manifest_sha256", sa.Text),
    _required("summary", Document),
    *_created(),
    sa.UniqueConstraint("name", "version"),
)


def of_version() -> list[sa.schema.SchemaItem]:
    """The key of a row that belongs to a version and goes with it."""
    return [
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.ForeignKeyConstraint(
            ["name", "version"],
            [model_versions.c.name, model_versions.c.version],
            ondelete="CASCADE",
        ),
    ]


aliases = sa.Table(
    "aliases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("alias", sa.Text, primary_key=True),
    _required("version", sa.Integer),
    sa.ForeignKeyConstraint(["name", "version"], [model_versions.c.name, model_versions.c.version]),
)

drift_counts = sa.Table(
    "drift_counts",
    metadata,
    *of_version(),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("counter", sa.Text, primary_key=True),  # one process's, while it held the model
    _required("counts", Document),
)

fhir_mappings = sa.Table(
    "fhir_mappings",
    metadata,
    *of_version(),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("mapping", Document),  # null where the revision takes the mapping away
    _required("inputs", Document),  # the model's, as the mapping was checked against them
    sa.Column("inherited_from", sa.Text),
    *_created(),
)

# The last thing that a clinician did with each card.
card_feedback = sa.Table(
    "card_feedback",
    metadata,
    *of_version(),
    sa.Column("card", sa.Text, primary_key=True),
    _required("outcome", sa.Text),
    _required("at", Moment),
)

# The models that have a record of decisions. Whoever writes to a record first locks its row.
recordings = sa.Table(
    "recordings",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _required("days", sa.Integer),
    _required("settings", Document),
    _required("checked_at", Moment, default=now),  # for alerts; at first, when it was started
)

SHADOW_IS_DUE = sa.text("shadow_version IS NOT NULL AND shadow_reply IS NULL")

decisions = sa.Table(
    "decisions",
    metadata,
    _serial(),
    _required("name", sa.Text),
    _required("version", sa.Integer),
    _required("case_id", sa.Text),
    _required("at", Moment),
    _required("audit_id", sa.Text),
    _required("place", sa.BigInteger),  # in its request
    _required("actor", sa.Text),
    _required("action", sa.Text),
    _required("shown", sa.Boolean),
    _required("monitored", sa.Boolean),
    _required("digest", sa.Text),  # equal for an unchanged patient
    sa.Column("score", sa.Double),
    sa.Column("probability", sa.Double),
    sa.Column("band", sa.Text),
    sa.Column("shadow_version", sa.Integer),
    sa.Column("shadow_score", sa.Double),
    sa.Column("shadow_probability", sa.Double),
    sa.Column("shadow_band", sa.Text),
    # JSON as text, so that it comes back exactly. The long columns are last, to be skipped quickly.
    sa.Column("shadow_reply", sa.Text),
    _required("reply", sa.Text),
    _required("inputs", sa.Text),
    sa.Index("decisions_by_case", "case_id", "at"),
    sa.Index("decisions_by_request", "audit_id", "place", unique=True),
    sa.Index("decisions_by_time", "name", "at", "serial"),
    sa.Index(
        "decisions_due_a_shadow",
        "name",
        "shadow_version",
        sqlite_where=SHADOW_IS_DUE,
        postgresql_where=SHADOW_IS_DUE,
    ),
)

# The earlier decisions that a request gave again, for patients who had not changed.
repeats = sa.Table(
    "repeats",
    metadata,
    sa.Column("audit_id", sa.Text, primary_key=True),
    sa.Column("place", sa.BigInteger, primary_key=True),  # where a job's part starts
    _required("name", sa.Text),
    _required("at", Moment),
    _required("places", Document),  # by the earlier request's audit id
    sa.Index("repeats_by_time", "name", "at"),
)

outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("case_id", sa.Text, primary_key=True),
    sa.Column("outcome", sa.Text, primary_key=True),  # its column, since versions may differ in it
    _required("value", sa.Text),  # as it was sent, like `time`
    _required("at", Moment),  # when it was last sent
    _required("known_at", Moment),  # and first; it cannot judge a later decision
    sa.Column("time", sa.Text),
    sa.Column("first_at", Moment),  # of the id's first decision, which may expire before it
)

# Hashes of lately erased ids, so that a decision which was still on its way is not written.
erasures = sa.Table(
    "erasures",
    metadata,
    _serial(),
    _required("name", sa.Text),
    _required("sha256", sa.Text),
    _required("at", Moment),
)

alerts = sa.Table(
    "alerts",
    metadata,
    _serial(),
    _required("id", sa.Text, unique=True),
    _required("name", sa.Text),
    _required("version", sa.Integer),
    _required("kind", sa.Text),
    _required("message", sa.Text),
    _required("raised_at", Moment),
    _required("is_sent", sa.Boolean),  # to the webhook, in its present state
    sa.Column("resolved_at", Moment),
)

# Signed tokens that have been used, and have yet to expire.
seen_tokens = sa.Table(
    "seen_tokens",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    _required("expires_at", Moment),
)

keys = sa.Table(
    "keys",
    metadata,
    _serial(),
    _required("name", sa.Text, unique=True),
    _required("sha256", sa.Text, unique=True),
    _required("role", sa.Text),
    sa.Column("models", Document),
    sa.Column("requests_per_minute", sa.Integer),
    sa.Column("expires_at", Moment),
    sa.Column("revoked_at", Moment),
    *_created(),
)

# A browser's sign-in, with a key or as a person whom the site's provider named.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("key_sha256", sa.Text),
    _required("expires_at", Moment),
    sa.Column("person", sa.Text),
    sa.Column("role", sa.Text),
    sa.Column("username", sa.Text),
)

# Triggers refuse every update and deletion.
audit = sa.Table(
    "audit",
    metadata,
    _serial(),
    _required("id", sa.Text, unique=True),
    _required("at", Moment, index=True),
    _required("actor", sa.Text, index=True),
    _required("action", sa.Text, index=True),
    _required("target", sa.Text, index=True),
    _required("details", Document),
)

# Deletions whose files, or whose traces in SQLite's log, are still to be removed.
removals = sa.Table(
    "removals", metadata, sa.Column("id", sa.Text, primary_key=True), sa.Column("folder", sa.Text)
)

# While a backup renews its lease, no blob is deleted.
backup_leases = sa.Table(
    "backup_leases",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    _required("expires_at", Moment),
)
