"""Kill processes at random while data sets and jobs keep coming."""

import pytest

from tests.service.operations.cluster import running_cluster
from tests.service.operations.mayhem import mayhem, plan


@pytest.mark.soak
def test_a_thousand_kills_lose_nothing(program, tmp_path):
    with running_cluster(tmp_path) as cluster:
        mayhem(cluster, plan(rounds=10, seed=0))
