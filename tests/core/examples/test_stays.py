from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_1samp

from core.examples.stays import simulate_stays, simulate_ward, stays_job
from core.ranking.metrics import auroc
from tests.core.timeline.stays import linked, train


def test_the_seed_alone_decides_the_tables():
    first, again, other = (simulate_stays(50, seed) for seed in (3, 3, 4))
    assert first.stays.equals(again.stays)
    assert first.readings.equals(again.readings)
    assert not first.readings["value"].equals(other.readings["value"])


def test_the_job_labels_every_name_and_input():
    job, names = stays_job(), simulate_stays(200).readings["name"]
    assert set(job["columns"]) == {*names, *job["inputs"]}


def test_todays_ward_knows_nothing_of_the_future():
    ward = simulate_ward(date(2027, 3, 1))
    assert ward.stays.columns == ["stay", "age", "sex", "round"]
    assert set(ward.stays["round"]) == {"2027-03-01 08:00"}
    assert ward.readings["time"].max() <= "2027-03-01 08:00"
    assert set(ward.readings["stay"]) == set(ward.stays["stay"])


@pytest.mark.parametrize("seed", range(3))
def test_death_follows_both_ends_of_pressure_and_shows_best_in_later_lactate(seed):
    past = simulate_stays(6000, seed)
    value, is_known = pl.col("value").cast(float, strict=False), pl.col("time") <= pl.col("round")
    lactate, pressure = pl.col("name") == "lactate", pl.col("name") == "systolic_bp"
    stays = (
        past.readings.join(past.stays, on="stay", maintain_order="left")
        .group_by("stay")
        .agg(
            died=pl.col("died").first() == 1,
            pressure=value.filter(pressure, is_known).last(),
            before=value.filter(lactate, is_known).last(),
            after=value.filter(lactate, ~is_known).first(),
        )
        .drop_nulls()
    )
    rate = stays["died"].mean()
    assert 0.03 < rate < 0.06
    assert stays.filter(pl.col("pressure") < 90)["died"].mean() > 1.5 * rate
    assert stays.filter(pl.col("pressure") > 180)["died"].mean() > 1.5 * rate
    died = stays["died"].to_numpy()
    assert auroc(died, stays["after"].to_numpy()) > auroc(died, stays["before"].to_numpy()) + 0.05


@pytest.mark.soak
def test_the_demos_result_holds_for_other_seeds():
    """One cohort has too few deaths to show a lead of 0.01, so each is judged over eight."""
    leads = []
    for seed in range(1, 9):
        past = simulate_stays(seed=seed)
        table = linked(past.stays, past.readings, **stays_job()["timeline"], unit=None)
        report = train(table, inputs=("age", "sex")).report
        rivals = (*report["comparisons"], report["timeline"]["latest_alone"])
        leads.append([rival["auroc_difference"]["estimate"] for rival in rivals])
        print([rival["verdict"] for rival in rivals])
    print("logistic, without the future, latest alone:", np.mean(leads, axis=0).round(4))
    assert (ttest_1samp(leads, 0, alternative="greater").pvalue < 0.01).all()
