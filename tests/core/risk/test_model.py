import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import rankdata

from core.errors import InputError
from core.examples.pneumonia import BEDSIDE, simulate_cohort, simulate_waiting_room
from core.formats.state import flatten, restore
from core.progress import Progress
from core.risk.bands import BANDS, HIGH, LOW, MODERATE, UNDETERMINED
from core.risk.revision import revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings, ColumnMeaning
from core.risk.training import train_risk_model
from tests.core.risk.wards import (
    WELL,
    Regression,
    assess,
    cases_of,
    simulate,
    spec_of,
    table_of,
    train,
    verdict,
)

BORDERLINE = WELL | {"age": 45, "pulse": 80, "saturation": 95}


def test_probabilities_are_near_the_truth_and_the_bands_hold(model):
    frame = simulate(20_000, seed=1)
    found, risk = model.assess(cases_of(model, frame)), frame["risk"].to_numpy()
    assert np.nanmean(np.abs(found.probability - risk)) < 0.015
    assert (found.band == LOW).mean() > 0.2
    assert risk[found.band == LOW].mean() <= 0.03
    assert (found.band == HIGH).mean() == pytest.approx(0.1, abs=0.02)
    assert (found.band == UNDETERMINED).mean() < 0.02


def test_percentiles_and_probabilities_hold_for_the_average_of_noisy_members(tmp_path):
    trained = train(simulate(8000), tmp_path, Regression(noise=0.7))
    frame = simulate(20_000, seed=1)
    found = trained.model.assess(cases_of(trained.model, frame))
    assert (found.score > np.quantile(trained.validation.score, 0.9)).mean() < 0.075
    assert (found.band == HIGH).mean() == pytest.approx(0.1, abs=0.012)
    assert np.abs(np.sort(found.percentile) - np.linspace(0, 100, 20_000)).max() < 2.5
    assert np.nanmean(found.probability) == pytest.approx(frame["risk"].mean(), rel=0.06)


def test_only_rank_depends_on_the_batch_and_saving_changes_nothing(model):
    records = [*simulate(40, seed=2).to_dicts(), WELL, WELL, BORDERLINE | {"age": None}]
    together, restored = assess(model, *records, explain=True), restore(*flatten(model))
    for row, record in enumerate(records):
        alone = assess(restored, record, explain=True)
        for name in ("score", "percentile", "probability", "band", "explanations"):
            assert getattr(alone, name)[0] == getattr(together, name)[row]
    assert (together.rank == rankdata(-together.score, "min")).all()


def test_a_case_with_every_input_null_is_undetermined_unranked_and_listed_first(model):
    found = assess(model, WELL, dict.fromkeys(WELL), BORDERLINE)
    assert found.band[1] == UNDETERMINED
    assert np.isfinite(found.score[1])
    assert np.isnan(found.probability[1])
    assert found.rank.tolist() == [2, 0, 1]
    assert found.order().tolist() == [1, 2, 0]


def test_no_vital_signs_is_undetermined_but_one_gap_is_not(model):
    no_vitals = WELL | dict.fromkeys(("pulse", "temp", "saturation"))
    assert verdict(model, no_vitals) == ("undetermined", {"too_little_known"})
    assert all(verdict(model, WELL | {name: None})[0] != "undetermined" for name in WELL)


def test_among_thirty_inputs_missing_vital_signs_are_undetermined_and_minor_gaps_are_not(tmp_path):
    spec = spec_of(inputs=tuple(BEDSIDE), method="net", options={"epochs": 10})
    model = train_risk_model(table_of(simulate_cohort(4000), tmp_path), spec, Progress()).model
    room = simulate_waiting_room(1000)
    assert (model.assess(cases_of(model, room)).band == UNDETERMINED).mean() < 0.02
    patient = room.drop_nulls().row(0, named=True)
    vitals = ["heart_rate", "respiratory_rate", "systolic_bp", "diastolic_bp"]
    minor = ["days_of_symptoms", "arrival", "glasgow_coma_scale", "weight", "height", "smoking"]
    gaps = (vitals, [*vitals, "temperature", "oxygen_saturation"], minor)
    found = assess(model, *(patient | dict.fromkeys(names) for names in gaps))
    assert (found.band == UNDETERMINED).tolist() == [True, True, False]


def test_a_declared_range_keeps_codes_out_of_training_and_gives_them_no_band(tmp_path):
    coded = pl.when(pl.int_range(pl.len()) % 20 == 0).then(999).otherwise("age").alias("age")
    declared = {"age": ColumnMeaning(range=(0, 130))}
    trained = train(simulate(2000).with_columns(coded), tmp_path, columns=declared)
    blanked = train(simulate(2000).with_columns(coded.replace(999, None)), tmp_path)
    assert assess(trained.model, WELL).score == assess(blanked.model, WELL).score
    assert "100 of the values of 'age' lie outside" in trained.report["notes"][0]
    warning, _ = assess(trained.model, WELL | {"age": 999}).warnings[0]
    assert warning.message == "999 is outside the plausible range, 0 to 130."
    assert verdict(trained.model, WELL | {"age": 999})[0] == "undetermined"
    assert trained.report["bands"]["table"][UNDETERMINED]["share"] == pytest.approx(0.05, abs=0.005)


def test_an_invalid_case_alone_is_undetermined(model):
    cases = replace(cases_of(model, [WELL, WELL]), invalid=np.array([True, False]))
    assert model.assess(cases).band.tolist() == [UNDETERMINED, LOW]


@pytest.mark.parametrize("gap", [{"pulse": None}, {"ward": None}])
def test_a_case_is_never_low_on_a_gap_that_an_ordinary_value_would_fill(model, gap):
    ages = range(20, 90)
    scores = assess(model, *(BORDERLINE | gap | {"age": age} for age in ages)).score
    oldest_low = BORDERLINE | gap | {"age": ages[np.flatnonzero(scores <= model.bands.low_cut)[-1]]}
    band, codes = verdict(model, oldest_low)
    assert band == "moderate"
    assert "not_low" in codes


@pytest.mark.parametrize("name", ["shoe", "lactate", "temp"])
def test_a_gap_that_could_not_matter_leaves_a_case_low(model, name):
    assert verdict(model, WELL | {name: None}) == ("low", set())


def test_gaps_that_lift_only_together_are_found(model):
    gaps = {"temp": None, "ward": None}
    scores = {
        name: assess(model, *(WELL | {"age": age} | filled for age in range(20, 120))).score
        for name, filled in {
            "ward": {"temp": 37.2, "ward": "icu"},
            "both": {"temp": 38.3, "ward": "icu"},
        }.items()
    }
    cut = model.bands.low_cut
    age = 20 + int(np.median(np.flatnonzero((scores["ward"] <= cut) & (scores["both"] > cut))))
    assert verdict(model, WELL | {"age": age} | gaps) == ("moderate", {"not_low"})


def test_rules_force_high_and_are_named_even_where_little_else_is_known(model):
    unknown = dict.fromkeys(WELL) | {"saturation": 87, "temp": 40.5}
    found = assess(model, WELL | {"saturation": 88}, WELL | {"saturation": 87}, unknown)
    assert found.band.tolist() == [MODERATE, HIGH, HIGH]
    assert found.rules == {
        1: ["saturation below 88"],
        2: ["saturation below 88", "Very high fever"],
    }
    assert np.isnan(found.probability).tolist() == [False, False, True]


def test_cases_are_sorted_undetermined_then_high_then_by_rank(model):
    by_rule, by_score = WELL | {"age": 25, "saturation": 87}, WELL | {"age": 90, "pulse": 120}
    unranked_high = dict.fromkeys(WELL) | {"saturation": 87}
    moderate = BORDERLINE | {"age": 65, "pulse": 90}
    found = assess(model, WELL, by_rule, moderate, by_score, unranked_high, dict.fromkeys(WELL))
    assert found.rank[1] > found.rank[2]
    assert found.order().tolist() == [5, 4, 3, 1, 2, 0]


def test_a_case_that_a_guard_keeps_out_of_low_is_listed_before_the_low_ones(model):
    found = assess(model, WELL, WELL | {"pulse": 50, "ward": "theatre"})
    assert [BANDS[band] for band in found.band] == ["low", "moderate"]
    assert found.rank.tolist() == [1, 2]
    assert found.order().tolist() == [1, 0]


def test_a_null_cannot_slip_past_a_rule_that_ordinary_values_meet(trained):
    settings = BandSettings(0.03, rules=(Rule("ward", ("ICU",)),))
    model = revise_bands(trained.model, trained.validation, trained.report, settings).model
    assert verdict(trained.model, WELL | {"ward": None})[0] == "low"
    assert verdict(model, WELL | {"ward": "icu"})[0] == "high"
    assert verdict(model, WELL | {"ward": None})[0] == "moderate"


def test_reasons_are_in_the_sites_words_and_add_up(model):
    found = assess(model, WELL | {"age": 60, "pulse": 130, "ward": "icu"}, explain=True)
    (explanation,) = found.explanations
    first, second, third = explanation.reasons[:3]
    assert (first.column, first.label, first.value) == ("pulse", "Heart rate", 130)
    assert (first.text, second.text, third.column) == ("130 /min", "Intensive care", "saturation")
    assert (first.compared_with, second.compared_with) == ("85 /min", "day")
    assert first.contribution > second.contribution > 0 > third.contribution
    total = explanation.baseline + sum(reason.contribution for reason in explanation.reasons)
    assert total + explanation.others == pytest.approx(found.score[0], abs=1e-12)


def test_no_cases_give_an_empty_assessment(model):
    found = assess(model, explain=True)
    assert (len(found.band), found.explanations) == (0, [])


def test_a_net_places_cases_among_the_cohort_and_the_same_seed_gives_the_same_model(tmp_path):
    frame, progress = simulate(300), Progress()
    table = table_of(frame, tmp_path)
    spec = spec_of(method="rankprop", options={"epochs": 5}, extra_tasks=("stay",))
    trained, again = (train_risk_model(table, spec, part) for part in (progress, Progress()))
    assert progress.fraction == pytest.approx(1)
    assert trained.report == again.report
    places = trained.model.embed(cases_of(trained.model, frame)).map
    placed = pl.DataFrame({"x": places[:, 0], "outcome": frame["died"] == 1})
    assert trained.points.select("x", "outcome").sort("x").equals(placed.sort("x"))


def test_a_model_without_a_net_says_why_it_cannot_embed(trained):
    assert trained.points is None
    with pytest.raises(InputError, match="no net"):
        trained.model.embed(cases_of(trained.model, [WELL]))


def test_serving_imports_no_training_library():
    code = "import sys, core.risk.drift; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
