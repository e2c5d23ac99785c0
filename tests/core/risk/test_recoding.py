"""An evaluation judges a model on the patients and the event that it is for."""

from dataclasses import replace

import polars as pl
import pytest

from core.errors import InputError
from core.risk.revision import recalibrate
from core.risk.spec import About
from core.tables.table import Exclusion
from tests.core.risk.wards import cautions, evaluated, simulate, train

LATER = simulate(1500, seed=4)
ADULTS = Exclusion("age", below=45)


def coded(frame, alive, dead):
    return frame.with_columns(pl.col("died").replace_strict({0: alive, 1: dead}))


def refusal(*arguments, **spec):
    with pytest.raises(InputError) as caught:
        evaluated(*arguments, **spec)
    return caught.value.code


@pytest.fixture(params=["as trained", "as format 1 stored it"])
def either(request, trained):
    if request.param == "as trained":
        return trained
    outcome = replace(trained.model.outcome, others=None)
    return replace(trained, model=replace(trained.model, outcome=outcome))


@pytest.mark.parametrize("codes", [("no", "yes"), ("N", "Y"), ("FALSE", "TRUE"), ("0.0", "1.0")])
def test_any_plain_spelling_of_the_outcome_is_understood(either, codes, tmp_path):
    report = evaluated(coded(LATER, *codes), tmp_path, either).report
    assert report["cohort"]["events"] == LATER["died"].sum()
    assert "trained to predict" not in cautions(report)


@pytest.mark.parametrize("codes", [(1, 2), (2, 1), ("alive", "dead")])
def test_the_event_of_other_codes_is_never_guessed(either, codes, tmp_path):
    frame = coded(LATER, *codes)
    assert refusal(frame, tmp_path, either) == "unclear_positive"
    report = evaluated(frame, tmp_path, either, positive=(codes[1],)).report
    assert report["auroc"]["estimate"] > 0.75
    assert "trained to predict" not in cautions(report)


def test_a_model_of_1_and_2_is_not_applied_to_0_and_1(tmp_path):
    trained = train(coded(simulate(1500), 2, 1), tmp_path, positive=(1,))
    assert refusal(LATER, tmp_path, trained) == "unclear_positive"
    assert evaluated(coded(LATER, 2, 1), tmp_path, trained).report["auroc"]["estimate"] > 0.75


def test_a_model_of_survival_keeps_its_side_and_is_not_compared_with_one_of_death(
    trained, tmp_path
):
    survival = train(simulate(1500), tmp_path, positive=(0,))
    report = evaluated(coded(LATER, "no", "yes"), tmp_path, survival).report
    assert report["cohort"]["events"] == (LATER["died"] == 0).sum()
    assert refusal(LATER, tmp_path, trained, survival) == "opposite_outcomes"
    assert refusal(LATER, tmp_path, survival, trained) == "opposite_outcomes"


def test_a_rival_for_another_outcome_is_said_to_be(trained, tmp_path):
    long_stay = train(
        simulate(1500).with_columns(long=pl.col("stay") > 7), tmp_path, outcome="long"
    )
    (rival,) = evaluated(LATER, tmp_path, trained, long_stay).report["comparisons"]
    assert "m@2, which was trained to predict 'true' in 'long'" in rival["statement"]


def test_trainings_exclusions_hold_unless_the_job_says_otherwise(trained, tmp_path):
    adults = train(simulate(1500), tmp_path, exclude=(ADULTS,))

    def rows(*models, **spec):
        cohort = evaluated(LATER, tmp_path, *models, **spec).report["cohort"]
        assert cohort["rows"] + cohort["dropped"]["excluded"] == len(LATER)
        return cohort["rows"]

    old_enough = LATER.filter(pl.col("age") >= 45)
    assert rows(adults) == rows(trained, adults) == len(old_enough) < len(LATER)
    assert (
        rows(adults, exclude=(Exclusion("ward", ("icu",)),)) == (old_enough["ward"] != "icu").sum()
    )
    assert rows(adults, exclude=(Exclusion("age", above=80),)) == (LATER["age"] <= 80).sum()
    assert rows(adults, training_exclusions=False) == len(LATER)


@pytest.mark.parametrize("later", [LATER, LATER.with_columns(year=2026)])
def test_an_exclusion_that_cannot_hold_is_a_question(later, tmp_path):
    past = simulate(1500).with_columns(year=2024 + pl.int_range(pl.len()) % 3)
    trained = train(past, tmp_path, exclude=(Exclusion("year", above=2025),))
    assert refusal(later, tmp_path, trained) == "training_exclusions"


def test_probabilities_of_another_outcome_never_keep_the_old_words(tmp_path):
    trained = train(simulate(1500), tmp_path, about=About("death", "30 days", "adults"))
    result = evaluated(
        LATER.with_columns(long=pl.col("stay") > 5), tmp_path, trained, outcome="long"
    )
    assert result.report["about"] == {"outcome": None, "horizon": None, "population": "adults"}
    assert "trained to predict '1' in 'died'" in cautions(result.report)
    with pytest.raises(InputError, match="Say in `about`"):
        recalibrate(trained.model, result.validation, result.report)
    new = recalibrate(trained.model, result.validation, result.report, About("a long stay"))
    assert (new.model.outcome.column, new.report["about"]["outcome"]) == ("long", "a long stay")


def test_an_opposite_version_is_known_however_the_table_has_the_outcome(trained, tmp_path):
    survival = train(simulate(1500), tmp_path, positive=(0,))
    recoded, renamed = coded(LATER, 1, 2), LATER.rename({"died": "dead"})
    assert refusal(recoded, tmp_path, trained, survival, positive=(2,)) == "opposite_outcomes"
    assert refusal(renamed, tmp_path, trained, survival, outcome="dead") == "opposite_outcomes"
    alone = evaluated(recoded, tmp_path, trained, positive=(1,)).report
    assert "ranks these patients backwards" in cautions(alone)


def test_the_refusal_names_the_new_code_among_many_known_ones(tmp_path):
    code = pl.when(pl.col("died") == 1).then(pl.lit("dead"))
    spread = code.otherwise(pl.format("home {}", pl.int_range(pl.len()) % 12)).alias("died")
    trained = train(simulate(1500).with_columns(spread), tmp_path, positive=("dead",))
    later = LATER.with_columns(spread).with_columns(pl.col("died").replace("home 9", "morgue"))
    with pytest.raises(InputError, match="it has 'morgue', which"):
        evaluated(later, tmp_path, trained)
