"""Outcomes as they are sent, and when a month of follow-up has matured."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from core.errors import InputError
from core.monitoring.labels import OutcomeLabels, follow_up_time, stated_time
from core.monitoring.patients import with_maturity
from core.risk.follow_up import FollowUp
from core.risk.outcome import Outcome

FIRST = datetime(2027, 1, 10, 15, tzinfo=UTC)


def test_a_one_is_the_event_only_where_training_says_so():
    survived = OutcomeLabels(Outcome("survived", ("No",), ("Yes",)))
    assert [survived.find(sent) for sent in ("0", "true", "Pending", "")] == [
        "No",
        "Yes",
        None,
        None,
    ]
    coded = OutcomeLabels(Outcome("status", (2,), ("1",)))
    assert [coded.find(sent) for sent in ("1", "2.0")] == ["1", "2"]
    for sent in ("0", "yes"):
        with pytest.raises(InputError, match="the event is 2"):
            coded.find(sent)


@pytest.mark.parametrize(
    ("sent", "hours_later", "days"),
    [("30", 0.5, 30), ("30", 49, 28), ("2027-02-09", 0, 30), ("2027-01-11 03:00", 0, 0.5)],
)
def test_follow_up_runs_from_the_decision_that_is_judged(sent, hours_later, days):
    stated, decided = stated_time(sent, "days", "It"), FIRST + timedelta(hours=hours_later)
    assert follow_up_time(stated, "days", FIRST, decided) == days


@pytest.mark.parametrize("sent", ["-1", "inf", "1e9", "09/02/2027", "soon"])
def test_an_unclear_time_is_refused(sent):
    with pytest.raises(InputError, match="from the first decision"):
        stated_time(sent, "days", "It")


@pytest.mark.parametrize(("last_seen", "matured"), [(3, False), (200, True)])
def test_survivors_must_be_as_up_to_date_as_deaths(last_seen, matured):
    outcome = Outcome("end", ("dead",), ("alive",), FollowUp("days", "days", (365.0,)))
    rows = [("dead", 200)] * 5 + [("alive", last_seen)] * 20
    patients = pl.DataFrame(rows, ["outcome", "time"], orient="row").with_columns(
        at=FIRST, received=FIRST + pl.duration(days="time")
    )
    assert with_maturity(patients, outcome, 0.9)["matured"].unique().to_list() == [matured]
