"""The comparison with a score in use, beside pROC and dcurves, on simulated patients."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.core.risk.triage import ESI, recoded, triaged, with_triage
from tests.core.risk.wards import evaluated, train
from tests.core.targets import patients
from tests.service.baselines.peers import beside_dcurves, beside_proc

NEW = recoded(triaged(1500, 1), 9, None)
TEN_EVENTS = NEW.drop_nulls("esi").filter((pl.col("died") == 0) | (pl.col("died").cum_sum() <= 10))


@pytest.fixture(scope="module")
def judge(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    trained = train(triaged(1500), folder)
    return lambda frame: evaluated(frame, folder, trained, baselines=(ESI,))


@pytest.mark.parametrize("frame", [NEW, TEN_EVENTS], ids=["many events", "ten events"])
def test_areas_variances_and_events_caught_are_procs(judge, frame):
    for name, pairs in beside_proc(judge(frame)).items():
        ours, theirs = np.transpose(pairs)
        assert ours == pytest.approx(theirs, rel=1e-9), name


def test_net_benefit_is_dcurves(judge, tmp_path):
    frame = patients.simulate(4000, 1)
    frame = with_triage(frame, patients.true_risk(frame, 365))
    frame = frame.with_columns(pl.col("end").replace("death", "well"))  # It knows no competing.
    follow_up = replace(patients.FOLLOW_UP, horizons=(365.0,), competing=())
    followed = train(frame[:1000], tmp_path, **patients.JOB | {"follow_up": follow_up})
    censored = evaluated(frame[1000:], tmp_path, followed, baselines=(ESI,))
    # It estimates censoring again among those alerted, where we weigh each row once for all.
    for pairs, within in zip(beside_dcurves(judge(NEW), censored), (1e-12, 0.005), strict=True):
        # It has no figure where none of those alerted was followed to the horizon.
        ours, theirs = np.transpose([pair for pair in pairs if not np.isnan(pair[1])])
        assert len(ours) >= max(20, len(pairs) - 2)
        assert ours == pytest.approx(theirs, abs=within)
