"""Kill processes at random while data sets and jobs keep coming."""

from collections import Counter

import pytest

from tests.service.operations.cluster import running_cluster
from tests.service.operations.mayhem import mayhem


@pytest.mark.soak
def test_two_hundred_kills_lose_nothing(tmp_path):
    with running_cluster(tmp_path) as cluster:
        kills = mayhem(cluster, kills=200, seed=0)
        cluster.verify()
        endings = Counter(
            (job["error"]["code"] if job["error"] else job["state"], job["attempts"])
            for job in cluster.endings.values()
        )
        print(f"\nkills {dict(kills)}\ndata sets {len(cluster.datasets)}\njobs {dict(endings)}")
        assert {ending for ending, _ in endings} <= {"succeeded", "worker_lost"}
        assert all(attempts == 3 for ending, attempts in endings if ending == "worker_lost")
        # Or the kills never met a job, and the run showed nothing.
        assert any(ending == "succeeded" and attempts > 1 for ending, attempts in endings)
