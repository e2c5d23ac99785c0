"""Two APIs and two workers, each with a data folder of its own, on PostgreSQL and S3."""

import contextlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from service.storage import tables
from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import Service, until
from tests.service.operations.watching import LOST_JOB_SECONDS, readiness, scores
from tests.service.servers import Postgres, Seaweed
from tests.service.storage.stores import stores_of

MEMORY_BYTES = 700 * 2**20


class Cluster:
    """Remembers all that the service acknowledged, to ask for it again at the end."""

    def __init__(self, folder, postgres, seaweed):
        self.postgres, self.seaweed = postgres, seaweed
        common = {
            "environment": postgres.new_database() | seaweed.new_store(),
            "lost_job_seconds": LOST_JOB_SECONDS,
            "job_memory_bytes": MEMORY_BYTES,
        }
        self.apis = [Service(folder / f"api-{k}", 0, **common) for k in range(2)]
        self.workers = [Service(folder / f"worker-{k}", 1, "worker", **common) for k in range(2)]
        self.members = self.apis + self.workers
        self.api = self.apis[0]
        self.datasets, self.jobs, self.endings, self.models = {}, [], {}, {}
        self.deleted = set()  # jobs whose version a test deleted

    def upload(self, rows, api=None):
        id = (api or self.api).upload(cohort(rows))
        self.datasets[id] = rows
        return id

    def submit(self, request, api=None):
        self.jobs.append((api or self.api).submit(**request))
        return self.jobs[-1]

    def wait(self, id):
        self.note(job := self.api.wait(id), self.api)
        return job

    def note(self, job, api):
        """A final state, once seen, must never change; nor must a version's scores."""
        if job["state"] not in ("queued", "running"):
            assert self.endings.setdefault(job["id"], job) == job
        if job["state"] == "succeeded" and job["id"] not in self.deleted:
            model = "{name}@{version}".format(**job["model"])
            found = scores(api, model, cases())
            assert self.models.setdefault(model, found) == found

    def worker_of(self, id):
        def started(worker):
            starts = (event for event in worker.events() if event["event"] == "job started")
            return max((event["timestamp"] for event in starts if event["job"] == id), default="")

        return max(self.workers, key=started)

    def starts(self, id):
        events = (event for worker in self.workers for event in worker.events())
        return sum(event["event"] == "job started" and event["job"] == id for event in events)

    def until_ready(self):
        for api in self.apis:
            until(lambda api=api: readiness(api) == "ready")

    def verify(self):
        for id in self.jobs:
            self.wait(id)
        for api in self.apis:
            for id in self.jobs:
                self.note(api.job(id), api)
        for id, rows in self.datasets.items():
            last = self.api.call("GET", f"/v1/datasets/{id}/rows", params={"cursor": rows - 1})
            assert [row["visit"] for row in last["items"]] == [cohort(rows)["visit"][-1]]
        for model in self.models:  # An export reads each file anew, against its checksum.
            assert self.api.http.get(f"/v1/models/{model}/export").status_code == 200
        with stores_of(self.api) as stores:
            jobs, versions, datasets = (
                stores.database.rows(table.select())
                for table in (tables.jobs, tables.model_versions, tables.datasets)
            )
            assert all(len(stores.blobs.listing(row.folder)) == 2 for row in datasets)
        assert Counter(job.id for job in jobs) == Counter(self.jobs)
        succeeded = Counter(job.id for job in jobs if job.state == "succeeded")
        assert Counter(version.summary["job"] for version in versions) == succeeded - Counter(
            self.deleted
        )
        faults = [e for m in self.members for e in m.events() if e.get("code") == "internal_error"]
        assert faults == []


@contextlib.contextmanager
def running_cluster(folder):
    """Its servers are its own, so stopping them disturbs no other test."""
    with Postgres() as postgres, Seaweed() as seaweed:
        cluster = Cluster(folder, postgres, seaweed)
        try:
            with ThreadPoolExecutor() as pool:  # All at once, on an empty database.
                list(pool.map(Service.start, cluster.members))
            cluster.first_events = [
                event for member in cluster.members for event in member.events()
            ]
            cluster.dataset = cluster.upload(2000)
            cluster.wait(cluster.submit(risk_job(cluster.dataset, "old")))
            yield cluster
        finally:
            for member in cluster.members:
                if member.process:
                    member.kill()
