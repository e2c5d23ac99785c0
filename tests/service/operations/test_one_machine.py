"""`wardrank serve` on SQLite and a folder, stopped in every way."""

import json
import signal
import socket
import stat

import pytest

from tests.service.cohorts import cases, cohort, endless_job, risk_job
from tests.service.live import unique, until
from tests.service.operations.watching import (
    LOST_JOB_SECONDS,
    half_sent,
    living,
    scores,
    slow_job,
    until_training,
)


@pytest.fixture(scope="module")
def laptop(new_service, tmp_path_factory):
    with new_service(
        tmp_path_factory.mktemp("laptop"), lost_job_seconds=LOST_JOB_SECONDS
    ) as service:
        service.dataset = service.upload(cohort())
        service.train(**risk_job(service.dataset, "old"))
        yield service


def refuses_connections(service):
    with socket.socket() as line:
        return line.connect_ex(("127.0.0.1", service.http.base_url.port)) != 0


def test_the_data_folder_is_its_owners_alone(laptop):
    for path in (laptop.data_dir, *laptop.data_dir.rglob("*")):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path


def test_a_job_outlives_the_killing_of_everything(laptop):
    before = scores(laptop, "old", cases())
    id = laptop.submit(**slow_job(laptop.dataset, "new"))
    until_training(laptop, id)
    laptop.kill()
    laptop.start()
    job = laptop.wait(id)
    assert (job["state"], job["attempts"], job["model"]["version"]) == ("succeeded", 2, 1)
    assert len(laptop.call("GET", "/v1/models", params={"name": "new"})["items"]) == 1
    assert scores(laptop, "old", cases()) == before
    assert not any((laptop.data_dir / "scratch").iterdir())


def test_a_stop_drains_requests_uses_no_attempt_and_leaves_no_process(laptop):
    id = laptop.submit(**endless_job(laptop.dataset, unique("endless")))
    body = json.dumps({"cases": cases()}).encode()
    # A terminal signals the first process alone; systemd, all of them.
    for number, everyone in ((signal.SIGINT, False), (signal.SIGTERM, True)):
        until_training(laptop, id, attempts=1)
        family = laptop.processes()
        with half_sent(laptop, "/v1/models/old/rank", "application/json", body) as finish:
            for process in family if everyone else family[:1]:
                process.send_signal(number)
            until(lambda: refuses_connections(laptop))
            head, _, reply = finish().partition(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200")
        laptop.process.communicate(timeout=40)
        assert laptop.process.returncode == 0
        assert not living(family)
        laptop.start()
        audited = laptop.call("GET", "/v1/audit", params={"action": "model.rank"})["items"]
        assert audited[0]["id"] == json.loads(reply)["audit"]["id"]
    until_training(laptop, id, attempts=1)
    (child,) = laptop.processes("host job")
    laptop.call("POST", f"/v1/jobs/{id}/cancel")
    until(lambda: not living([child]))


def test_a_job_whose_process_keeps_dying_fails_after_three_attempts(laptop):
    id = laptop.submit(**endless_job(laptop.dataset, unique("doomed")))
    for attempt in (1, 2, 3):
        until(lambda: (job := laptop.job(id))["attempts"] == attempt and job["state"] == "running")  # noqa: B023
        until(lambda: laptop.processes("host job"))[0].kill()
    job = laptop.wait(id)
    assert (job["state"], job["attempts"], job["error"]["code"]) == ("failed", 3, "worker_lost")


def test_the_apis_dead_children_are_replaced(laptop):
    many = cases(1500) * 10
    before = scores(laptop, "old", many)
    laptop.upload(cohort(100))
    children = laptop.processes("host file") + laptop.processes("host batch")
    assert len(children) == 2
    for child in children:
        child.kill()
    until(lambda: all(child.num_threads() == 1 and not living([child]) for child in children))
    assert laptop.upload(cohort(100))
    assert scores(laptop, "old", many) == before


def test_nothing_outlives_the_first_process(laptop):
    until_training(laptop, id := laptop.submit(**endless_job(laptop.dataset, unique("orphan"))))
    family = laptop.processes()
    assert len(family) > 3
    laptop.process.kill()
    until(lambda: not living(family))
    laptop.kill()
    laptop.start().call("POST", f"/v1/jobs/{id}/cancel")


def test_a_job_keeps_to_its_cores_and_fails_once_past_its_time(new_service, tmp_path):
    one_core = {"LOKY_MAX_CPU_COUNT": "1"}  # which joblib weighs with a container's quota
    with new_service(tmp_path, environment=one_core, job_seconds=0.5) as service:
        job = service.wait(service.submit(**endless_job(service.upload(cohort(300)), "late")))
        assert (job["state"], job["attempts"], job["error"]["code"]) == ("failed", 1, "time_limit")
        threads = until(lambda: service.processes("host job"))[0].environ()
        assert threads["OPENBLAS_NUM_THREADS"] == threads["OMP_NUM_THREADS"] == "1"
