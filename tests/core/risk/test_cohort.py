import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from core.risk.cohort import build_cohort
from core.risk.rules import Rule
from core.risk.training import make_method
from core.tables.table import Exclusion
from tests.core.risk.wards import simulate, spec_of, table_of


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    row, died = pl.int_range(pl.len()), pl.col("died") == 1
    frame = simulate(400).with_columns(
        word=pl.when(died).then(pl.lit("Yes")).otherwise(pl.lit("No")),
        flag=died,
        coded=pl.col("died") + 1,
        same=pl.lit(1),
        rare=(row < 9).cast(int),
        patchy=pl.when(row % 10 > 0).then("died"),
        site=pl.when(died).then(row % 2).otherwise(row),
        late=pl.when(died).then(row + 1000).otherwise(row),
        early=pl.when(died).then(row - 1000).otherwise(row),
        day=pl.when(row % 100 != 5).then(row),
    )
    return table_of(frame, tmp_path_factory.mktemp("cohort"))


@pytest.mark.parametrize(
    ("changes", "code", "named"),
    [
        ({"inputs": ("age", "plse")}, "unknown_column", "pulse"),
        ({"subgroups": ("wrd",)}, "unknown_column", "wrd"),
        ({"inputs": ()}, "no_inputs", "inputs"),
        ({"inputs": ("age", "died")}, "outcome_among_inputs", "died"),
        ({"extra_tasks": ("pulse",)}, "extra_task_among_inputs", "pulse"),
        ({"extra_tasks": ("died",)}, "outcome_misused", "extra_tasks"),
        ({"group_column": "died"}, "outcome_misused", "group_column"),
        ({"inputs": ("age", "pulse", "age")}, "repeated_column", "age"),
        ({"outcome": "coded"}, "unclear_positive", "'2'"),
        ({"positive": ("dead",)}, "unmatched_positive", "dead"),
        ({"positive": (0, 1)}, "one_class", "died"),
        ({"outcome": "same"}, "one_class", "same"),
        ({"outcome": "rare"}, "too_few_events", "9 events"),
        ({"group_column": "site"}, "too_few_events", "site"),
        ({"time_column": "late"}, "too_few_events", "only one fold"),
        ({"time_column": "early"}, "too_few_events", "early"),
        ({"exclude": (Exclusion("age", above=0),)}, "no_rows", "400"),
        ({"low_risk_rate": 3}, "invalid_band", "low_risk_rate"),
        ({"high_risk_share": 1}, "invalid_band", "high_risk_share"),
        ({"rules": (Rule("stay", above=3),)}, "invalid_rule", "not an input"),
        ({"rules": (Rule("age"),)}, "invalid_rule", "tests nothing"),
        ({"rules": (Rule("age", ("old",)),)}, "invalid_rule", "old"),
        ({"rules": (Rule("age", below=9, above=3),)}, "invalid_rule", "every case"),
        ({"rules": (Rule("ward", below=2),)}, "invalid_rule", "category"),
        ({"rules": (Rule("ward", ("itu",)),)}, "invalid_rule", "itu"),
    ],
)
def test_what_cannot_work_is_refused_by_name(table, changes, code, named):
    with pytest.raises(InputError, match=named) as caught:
        build_cohort(table, spec_of(**changes))
    assert caught.value.code == code


@pytest.mark.parametrize(
    "changes",
    [
        {"method": "forest"},
        {"options": {"forest": 3}},
    ],
)
def test_unknown_methods_and_options_are_refused(changes):
    with pytest.raises(InputError, match="forest"):
        make_method(spec_of(**changes))


@pytest.mark.parametrize(
    ("outcome", "positive"),
    [("died", ()), ("word", ()), ("flag", ()), ("coded", (2.0,)), ("coded", ("2",))],
)
def test_every_spelling_of_the_outcome_gives_the_same_events(table, outcome, positive):
    built = build_cohort(table, spec_of(outcome=outcome, positive=positive))
    assert (built.cohort.outcome == simulate(400)["died"].to_numpy()).all()


def test_dropped_rows_are_counted_and_never_taken_as_negative(table):
    exclude = (Exclusion("day", below=50),)
    built = build_cohort(table, spec_of(outcome="patchy", time_column="day", exclude=exclude))
    assert built.rows.dropped == {"excluded": 49, "no_outcome": 35, "no_time": 4}
    row = np.arange(400)
    kept = (row >= 50) & (row % 10 > 0) & (row % 100 != 5)
    assert (built.cohort.outcome == simulate(400)["died"].to_numpy()[kept]).all()


def test_a_positive_value_that_no_row_has_is_noted(table):
    assert "'7'" in build_cohort(table, spec_of(positive=("1", "7"))).rows.notes[0]


def test_an_unknown_outcome_is_no_survival_and_doubtful_choices_are_noted(tmp_path):
    row = pl.int_range(pl.len())
    fate = pl.when(row < 40).then(pl.lit("Unknown")).when(died=1).then(pl.lit("dead"))
    fate = fate.when(row % 2 == 0).then(pl.lit("home")).otherwise(pl.lit("transferred"))
    table = table_of(simulate(400).with_columns(fate=fate, shoe=pl.lit(42)), tmp_path)
    spec = spec_of(outcome="fate", positive=("dead",), exclude=(Exclusion("ward", ("iuc",)),))
    rows = build_cohort(table, spec).rows
    assert (len(rows.target), rows.dropped["no_outcome"]) == (360, 40)
    for note, subject in zip(
        rows.notes, ("'iuc'", "40 rows", "'transferred'", "shoe"), strict=True
    ):
        assert subject in note
