import pytest

from core.examples.pneumonia import pneumonia_job, simulate_cohort, simulate_waiting_room


def test_the_cohort_has_the_papers_shape():
    cohort, job = simulate_cohort(), pneumonia_job()
    assert len(cohort) == cohort["visit"].n_unique() == 14_199
    assert cohort["died"].mean() == pytest.approx(0.11, abs=0.005)
    assert (len(job["inputs"]), len(job["extra_tasks"])) == (30, 33)
    assert cohort.columns == ["visit", *job["inputs"], *job["extra_tasks"], "died"]
    assert 0 < cohort["lactate"].null_count() < len(cohort) / 2


def test_the_waiting_room_knows_nothing_of_the_future():
    assert simulate_waiting_room().columns == ["visit", *pneumonia_job()["inputs"]]
