import numpy as np
import polars as pl
import pytest

pytestmark = pytest.mark.one_backend


def test_a_stays_coordinates_come_from_its_own_readings(service, icu):
    rows = pl.DataFrame(service.call("GET", f"/v1/models/{icu.model}/rows")["rows"])
    stays = icu.stays[rows["index"]]
    assert rows["id"].equals(stays["id"])
    assert (rows["outcome"] == stays["died"]).all()
    files = {"cases": stays[-5:].write_csv(), "readings": icu.readings.write_csv()}
    cases = service.call("POST", f"/v1/models/{icu.model}/embed", files=files)["cases"]
    found = rows[-5:].select(r"^coordinates\..*$").to_numpy()
    assert np.array_equal(found, [case["coordinates"] for case in cases])
