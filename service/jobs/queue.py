"""The durable queue. It only wakes a worker: the `jobs` table is the truth about a job."""

from datetime import datetime

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from service.storage.database import Database

APPLICATION = "wardrank"
# Fixed, since DBOS would otherwise hash the source and strand the jobs of another release.
APPLICATION_VERSION = "1"
QUEUE = "jobs"
WORKFLOW = "run_job"


def workflow_id(job: str, attempt: int) -> str:
    return f"{job}:{attempt}"


class JobQueue:
    def __init__(self, database: Database) -> None:
        self.client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def enqueue(self, connection: sa.Connection, job: str, attempt: int) -> None:
        """Enqueue in the transaction that writes the job's row, so that neither exists alone."""
        options: EnqueueOptions = {
            "queue_name": QUEUE,
            "workflow_name": WORKFLOW,
            "workflow_id": workflow_id(job, attempt),
            "app_version": APPLICATION_VERSION,
        }
        self.client.enqueue_in_transaction(connection, options, job, attempt)

    def forget(self, before: datetime, keep: set[str]) -> None:
        """Delete the workflows that were made before a time, except those in `keep`."""
        found = self.client.list_workflows(
            end_time=before.isoformat(), load_input=False, load_output=False, limit=10_000
        )
        if old := [workflow.workflow_id for workflow in found if workflow.workflow_id not in keep]:
            self.client.delete_workflows(old)

    def waiting(self) -> set[str]:
        """The workflows that no worker has taken yet."""
        found = self.client.list_workflows(
            status="ENQUEUED", queue_name=QUEUE, load_input=False, load_output=False
        )
        return {workflow.workflow_id for workflow in found}
