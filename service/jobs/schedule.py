"""The DBOS schedule on which models' records are checked for alerts.

DBOS fires a schedule only from a running worker, and at rest there is none. So each machine that
may start one fires the ticks that have passed. A tick's workflow has one id, whoever fires it, and
so runs once in the cluster.
"""

from datetime import timedelta

from dbos import ClientScheduleInput, DBOSClient, error

from service.storage.database import Database
from service.storage.tables import now, recordings

SCHEDULE = QUEUE = WORKFLOW = "check_records"
LOOK_BACK = timedelta(minutes=10)  # for ticks that passed while a worker was ending


class CheckSchedule:
    def __init__(self, database: Database, client: DBOSClient, cron: str) -> None:
        self._database, self._client, self._cron = database, client, cron
        self._is_applied = False
        self._fired_until = now()

    def needs_worker(self) -> bool:
        """Fire what is due, and say whether a check waits."""
        since, self._fired_until = max(self._fired_until, now() - LOOK_BACK), now()
        if not self._database.rows(recordings.select().limit(1)):
            return False
        if not self._is_applied:
            entry = ClientScheduleInput(
                schedule_name=SCHEDULE,
                workflow_name=WORKFLOW,
                queue_name=QUEUE,
                schedule=self._cron,
            )
            self._client.apply_schedules([entry])
            self._is_applied = True
        try:
            self._client.backfill_schedule(SCHEDULE, since, self._fired_until)
        except error.DBOSException:  # It enqueues nothing until a worker has run on this database.
            self._fired_until = since
            return True
        waiting = self._client.list_workflows(
            status="ENQUEUED", queue_name=QUEUE, load_input=False, load_output=False, limit=1
        )
        return bool(waiting)
