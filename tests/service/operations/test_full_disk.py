"""The data folder, with the database, the blobs and the log in it, on a disk that fills."""

import errno
import subprocess
from pathlib import Path

import pytest

from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import until
from tests.service.operations.watching import (
    LOST_JOB_SECONDS,
    readiness,
    scores,
    slow_job,
    until_idle,
    until_training,
)
from tests.service.problems import refusal

# A mount of the service's own, which goes when its processes do.
APART = ["--map-root-user", "--mount"]
MOUNT = 'mount -t tmpfs -o size=48m tmpfs "$0" && exec "$@" 2>"$0/log"'


@pytest.fixture
def cramped(new_service, program, tmp_path):
    service = new_service(tmp_path, lost_job_seconds=LOST_JOB_SECONDS)
    service.data_dir.mkdir()
    service.launcher = [program("unshare"), *APART, "sh", "-c", MOUNT, str(service.data_dir)]
    if subprocess.run([*service.launcher, "true"]).returncode:
        pytest.skip("this user cannot mount a small file system with unshare")
    with service:
        yield service


def fill(filler):
    with pytest.raises(OSError, match=rf"Errno {errno.ENOSPC}\b"):
        filler.write_bytes(bytes(48 * 2**20))


def test_a_full_disk_is_named_and_loses_nothing(cramped):
    disk = Path(f"/proc/{cramped.process.pid}/root{cramped.data_dir}")
    dataset = cramped.upload(cohort())
    cramped.train(**risk_job(dataset, "old"))
    before = scores(cramped, "old", cases())
    id = cramped.submit(**slow_job(dataset, "new"))
    until_training(cramped, id)

    fill(filler := disk / "filler")
    assert readiness(cramped) == "disk_full"
    for _ in range(40):  # more lines than the log's last page holds
        assert scores(cramped, "old", cases()) == before
    small = cohort(5000).write_csv().encode()
    large = small + small.partition(b"\n")[2] * 8
    until_idle(cramped)
    # With ever more room, the disk fills at each later step of an upload.
    for content in (small, large):
        refusals = 0
        while refusals < 100:
            reply = cramped.http.post("/v1/datasets", files={"file": ("t.csv", content)})
            if reply.status_code == 201:
                break
            refusal(reply, 503, "disk_full")
            refusals += 1
            with filler.open("r+b") as file:
                file.truncate(filler.stat().st_size - len(content) // 3)
        assert (reply.status_code, refusals > 2) == (201, True)
        fill(filler)

    filler.unlink()
    job = cramped.wait(id)
    assert (job["state"], job["attempts"], job["model"]["version"]) == ("succeeded", 1, 1)
    assert readiness(cramped) == "ready"
    datasets = cramped.call("GET", "/v1/datasets")["items"]
    assert [item["rows"] for item in datasets] == [45_000, 5000, 2000]
    assert all(cramped.call("GET", f"/v1/datasets/{item['id']}/rows") for item in datasets)
    assert len(cramped.call("GET", "/v1/audit", params={"action": "model.rank"})["items"]) == 41
    until(lambda: not any((disk / "scratch").iterdir()))
