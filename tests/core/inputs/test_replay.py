"""What the record keeps of a case is read the same without the file that it came in."""

from datetime import datetime, timedelta

import numpy as np
import orjson
import polars as pl
import pytest

from core.cells.options import ReadOptions
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import describe_inputs
from core.inputs.replay import replayable
from tests.core.timeline.stays import linked, simulate, stored, train


def replayed(inputs, cases):
    records = orjson.loads(orjson.dumps(list(replayable(inputs, cases))))
    return CaseReader(inputs).from_records(records, CaseOptions(invalid="flag"))


@pytest.mark.parametrize("seed", range(3))
def test_decimal_commas_dates_codes_and_faults(seed):
    random, start = np.random.default_rng(seed), datetime(1950, 1, 1)
    frame = pl.DataFrame(
        {
            "count": random.integers(500, 3000, 200) + 0.125,
            "born": [start + timedelta(seconds=int(s)) for s in random.integers(2e9, size=200)],
            "code": random.choice([1.125, 2.5, 7], 200),
            "ward": random.choice(["east", "west"], 200),
        }
    )
    inputs = describe_inputs(stored(frame), frame.columns, categorical=["code"])
    sent = frame.write_csv(separator=";", decimal_comma=True, datetime_format="%d/%m/%Y %H:%M:%S")
    sent += "1.234;01/02/2003;9;north\nmany;;;\n"
    options = CaseOptions(invalid="flag", file=ReadOptions(decimal=",", date_order="dmy"))
    cases = CaseReader(inputs).from_file(sent.encode(), options)
    assert cases.values[-2, 0] == 1234
    for read in (cases, CaseReader(inputs).from_table(stored(frame))):
        again = replayed(inputs, read)
        np.testing.assert_array_equal(again.values, read.values)
        assert again.invalid.tolist() == read.invalid.tolist()


def test_readings_with_local_times_and_dates_alone():
    def dated(frame, name):
        moment = datetime(2024, 3, 31) + pl.duration(minutes=name)  # Clocks go forward that night.
        is_old = pl.col(name) < 0
        texts = (moment.dt.strftime(form) for form in ("%F", "%F %R"))
        return frame.with_columns(
            pl.when(is_old).then(next(texts)).otherwise(next(texts)).alias(name)
        )

    stays, readings = simulate(300)
    stays, readings = dated(stays, "at"), dated(readings, "time")
    table = linked(stays, readings, unit=None, zone="Europe/London")
    inputs = train(table, method="net", options={"epochs": 1}).model.inputs
    reader, files = CaseReader(inputs), [frame.write_csv().encode() for frame in (stays, readings)]
    for read in (reader.from_table(table), reader.from_file(files[0], readings=files[1:])):
        np.testing.assert_array_equal(replayed(inputs, read).values, read.values)
