"""What reaches PostgreSQL from the URL, and what works through a pooler."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from service.errors import SetupError
from service.jobs.queue import JobQueue
from service.settings import Settings
from service.storage import tables
from service.storage.database import Database
from service.storage.migrate import migrate
from tests.service.cohorts import cases, cohort, risk_job
from tests.service.servers import Postgres

IDLE_LIMIT = "idle_in_transaction_session_timeout"


@pytest.fixture
def connect():
    databases = []

    def connect(environment, query=""):
        url = environment["WARDRANK_DATABASE_URL"] + query
        databases.append(Database.configured(Settings(database_url=url)))
        return databases[-1]

    yield connect
    for database in databases:
        database.engine.dispose()


@pytest.fixture(scope="module", params=["session", "transaction"], ids="postgres-{}".format)
def pooled_postgres(program, request):
    with Postgres(request.param) as server:
        yield server


def show(database, setting):
    return database.rows(sa.text(f"SHOW {setting}"))[0][0]


def test_postgres_gets_the_urls_options_and_our_defaults_for_the_rest(postgres, connect):
    query = f"?connect_timeout=17&options=-c%20statement_timeout%3D42s%20-c%20{IDLE_LIMIT}%3D3min"
    database = connect(postgres.new_database(direct=True), query)
    assert (show(database, "statement_timeout"), show(database, IDLE_LIMIT)) == ("42s", "3min")
    with database.transaction() as connection:
        given = connection.connection.driver_connection.info.get_parameters()
    assert (given["connect_timeout"], given["keepalives_idle"]) == ("17", "5")


def test_postgres_makes_our_tables_and_the_queues_with_the_urls_options(postgres, connect):
    environment = postgres.new_database(direct=True)
    with connect(environment).transaction() as connection:
        for schema in ("ward", "dbos"):
            connection.exec_driver_sql(f"CREATE SCHEMA {schema} AUTHORIZATION pg_database_owner")
    database = connect(environment, "?options=-csearch_path%3Dward%20-crole%3Dpg_database_owner")
    migrate(database)
    listed = "SELECT schemaname, tableowner FROM pg_tables WHERE schemaname !~ '^(pg_|information)'"
    assert set(database.rows(sa.text(listed))) == {
        ("ward", "pg_database_owner"),
        ("dbos", "pg_database_owner"),
    }


def test_an_option_that_postgres_lacks_is_named(postgres, connect):
    with pytest.raises(SetupError, match="sslmod"):
        migrate(connect(postgres.new_database(), "?sslmod=require"))


def test_replicas_migrate_together_and_leave_nothing_in_a_session(pooled_postgres, connect):
    environment = pooled_postgres.new_database()
    replicas = [connect(environment) for _ in range(6)]  # more than the pool of transactions holds
    with ThreadPoolExecutor(len(replicas)) as threads:
        list(threads.map(migrate, replicas))
    database = replicas[0]
    assert len(database.rows(tables.installation.select())) == 1
    assert database.rows(sa.text("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'")) == []
    queue = JobQueue(database)
    for attempt in range(10):  # The driver would by now have prepared the statements.
        with database.transaction() as connection:
            queue.enqueue(connection, "job", attempt)
    assert len(queue.waiting()) == 10
    assert show(database, IDLE_LIMIT) == "10s"
    with database.snapshot() as connection:
        assert connection.scalar(sa.text(f"SHOW {IDLE_LIMIT}")) == "0"


def test_a_model_is_trained_and_backed_up_behind_a_postgres_pooler(new_service, tmp_path):
    with (
        Postgres("transaction") as postgres,
        new_service(tmp_path, environment=postgres.new_database()) as service,
    ):
        model = service.train(**risk_job(service.upload(cohort(600)), "pooled"))
        assert len(service.rank(model, cases(3))) == 3
        service.command("backup", tmp_path / "backup")
        assert (tmp_path / "backup/backup.json").exists()
        assert [event for event in service.events() if event["level"] != "info"] == []
