"""Two-digit years, read on the last day of 2026."""

from datetime import date

import pytest

from core.cells import dates
from core.inputs.cases import CaseReader
from core.inputs.description import describe_inputs
from tests.core.uploads import column, small_blocks


def days(*day):
    return (date(*day) - date(1970, 1, 1)).days


@pytest.fixture(autouse=True)
def _today(monkeypatch):
    monkeypatch.setattr(dates, "today", lambda: days(2026, 12, 31))


def test_nobody_is_born_in_the_future():
    born = column("15/03/38", "20/07/55", "25/01/31", "14/02/27", "30/12/26", "17JUN28")
    years = [int(cell[:4]) for cell in born.cells["x"]]
    assert years == [1938, 1955, 1931, 1927, 2026, 1928]
    assert "1927 to 2026" in born.notes


def test_an_appointment_may_be_next_year():
    assert column("15/11/26", "14/02/27").cells["x"] == ["2026-11-15", "2027-02-14"]


def test_a_late_row_shows_that_the_first_was_a_birth():
    with small_blocks():
        born = column(*["14/02/27"] * 200, "20/07/55")
    assert set(born.cells["x"]) == {"1927-02-14", "1955-07-20"}


@pytest.mark.parametrize(("trained", "year"), [("20/07/1955", 1927), ("20/07/2024", 2027)])
def test_a_case_is_read_by_the_years_of_training(trained, year):
    uploaded = column(trained, "21/07/2004")
    reader = CaseReader(describe_inputs(uploaded.table, ["x"]))
    cases = reader.from_records([{"x": "14/02/27"}, {"x": "15/03/38"}])
    assert cases.values[:, 0].tolist() == [days(year, 2, 14), days(1938, 3, 15)]
