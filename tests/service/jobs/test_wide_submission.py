"""The work of checking a job is in proportion to its columns."""

import cProfile
import pstats

import numpy as np
import polars as pl
import pytest

from schemas.datasets import DatasetOptions
from service.access.callers import OWNER
from service.datasets.intake import take_in
from service.datasets.records import add_dataset
from service.jobs.tasks import check_job

CALLS_PER_COLUMN = 600


def work_of_checking(stores, folder, columns):
    """The numbers of function calls and of polars queries."""
    names = [f"x{number}" for number in range(columns)]
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(40, columns)).round(2), names)
    folder.mkdir()
    table.with_columns(died=pl.col("x0") > 0).write_csv(folder / "t.csv")
    fields = take_in(stores, folder / "t.csv", folder, DatasetOptions(name="wide"), None)
    dataset = add_dataset(stores, OWNER, fields, "dataset.upload").id
    job = {"kind": "risk", "dataset": dataset, "model": "wide", "outcome": "died", "inputs": names}
    with cProfile.Profile() as profile:
        assert check_job(stores, job).request["inputs"] == names
    calls = {name: row[1] for (_, _, name), row in pstats.Stats(profile).stats.items()}
    queries = calls["<method 'collect' of 'builtins.PyLazyFrame' objects>"]
    return pstats.Stats(profile).total_calls, queries


@pytest.mark.one_backend
def test_each_column_costs_a_bounded_number_of_calls_and_no_query(stores, tmp_path):
    work_of_checking(stores, tmp_path / "imports", 5)
    few_calls, few_queries = work_of_checking(stores, tmp_path / "few", 40)
    calls, queries = work_of_checking(stores, tmp_path / "many", 400)
    # A query of the file parses every column's metadata, so one for each column is quadratic.
    assert queries == few_queries
    assert calls <= 10 * few_calls
    assert calls - few_calls <= 360 * CALLS_PER_COLUMN
