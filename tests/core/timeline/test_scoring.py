"""What a model of timed readings says of a case, and what must never change it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.formats.state import flatten, restore
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import recipe_of
from core.risk.bands import BANDS
from core.risk.revision import revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings
from tests.core.timeline.stays import DECISION, as_cases, linked, simulate
from tests.core.uploads import refused

NAMES = st.sampled_from(["HR", "SBP", "lactate", "alertness", "dx:diabetes", "unknown"])
VALUES = st.one_of(
    st.integers(0, 250), st.sampled_from([1.5, 80.0, "80", "confused", "alert", "?!", "", None])
)
quick = settings(max_examples=60, derandomize=True, deadline=None)


def readings(times):
    return st.lists(st.fixed_dictionaries({"time": times, "name": NAMES, "value": VALUES}))


KNOWN = readings(st.sampled_from([0, 100, 300, 359.5, DECISION]))


def reading(time, name, value=None):
    return {"time": time, "name": name, "value": value}


def well(*more, at=DECISION):
    """A patient whose pulse is settling."""
    given = [reading(t, "HR", 110 - t // 12) for t in range(0, 361, 45)]
    given += [reading(t, "SBP", 120 + t % 7) for t in range(0, 361, 45)]
    given += [reading(60, "alertness", "alert"), reading(300, "alertness", "alert")]
    return {"age": 50, "at": at, "readings": [*given, reading(100, "lactate", 1.5), *more]}


def said(model, case, explain=False, **options):
    cases = CaseReader(model.inputs).from_records([case], CaseOptions(**options))
    found = model.assess(cases, explain)
    codes = sorted(warning.code for warning in found.warnings.get(0, ()))
    return found if explain else (found.score[0], BANDS[found.band[0]], codes)


def test_the_history_is_what_it_learns_from(trained):
    section = trained.report["timeline"]
    assert trained.report["auroc"]["estimate"] > 0.78
    assert section["latest_alone"]["auroc_difference"]["low"] > 0.05
    assert abs(section["without_frequency"]["auroc_difference"]["estimate"]) < 0.02
    assert trained.report["inputs"][0]["column"] == "HR"
    assert section["extra_tasks"] == ["HR", "SBP", "alertness"]


@quick
@given(KNOWN, readings(st.floats(DECISION, 1e6, exclude_min=True)), st.randoms())
def test_no_later_reading_no_order_and_no_repeat_changes_anything(model, known, later, random):
    mixed = [*known, *later, *known[:3]]
    random.shuffle(mixed)
    case = {"age": 60, "at": DECISION}
    assert said(model, case | {"readings": mixed}) == said(model, case | {"readings": known})


def test_a_long_record_in_any_order_scores_the_same(model):
    random = np.random.default_rng(0)
    times, pulses = random.integers(0, 361, 3000).tolist(), random.integers(60, 99, 3000).tolist()
    many = [reading(time, "HR", pulse) for time, pulse in zip(times, pulses, strict=True)]
    assert said(model, well(*many)) == said(model, well(*sorted(many, key=lambda r: r["time"])))


def test_a_patient_scores_the_same_alone_in_a_batch_from_tables_and_after_storage(model):
    stays, given = simulate(40, seed=1)
    reader, cases = CaseReader(model.inputs), as_cases(stays, given)
    batch = model.assess(reader.from_records(cases))
    table = linked(stays, given.reverse(), recipe=recipe_of(model.inputs))
    stored = model.assess(reader.from_table(table))
    assert batch.score.tolist() == stored.score.tolist() == [said(model, c)[0] for c in cases]
    assert batch.band.tolist() == stored.band.tolist()
    assert said(restore(*flatten(model)), cases[0]) == said(model, cases[0])


def test_a_reading_at_the_very_time_of_the_decision_counts(model):
    assert said(model, well(reading(DECISION, "HR", 150)))[0] > said(model, well())[0]


def test_a_reason_tells_what_the_readings_did(model):
    case = well()
    case["readings"] = [r for r in case["readings"] if r["name"] != "HR"]
    case["readings"] += [reading(t, "HR", p) for t, p in ((120, 88), (240, 104), (360, 131))]
    found = said(model, case, explain=True)
    (explanation,) = found.explanations
    first = explanation.reasons[0]
    assert (first.column, first.value, first.text) == ("HR", 131, "rose from 88 to 131 in 4 hours")
    parts = sum(reason.contribution for reason in explanation.reasons) + explanation.others
    assert explanation.baseline + parts == pytest.approx(found.score[0])


def test_a_settling_patient_is_low(model):
    assert said(model, well())[1:] == ("low", [])


@pytest.mark.parametrize(
    ("case", "code"),
    [
        (well() | {"readings": []}, "no_readings"),
        (
            well() | {"readings": list({r["name"]: r for r in well()["readings"]}.values())},
            "latest_only",
        ),
        (well(at=None), "no_decision"),
        (well(reading(5000, "HR", 80), at=5000), "late_decision"),
        (well(at=DECISION + 200), "stale_reading"),
        (well(reading(DECISION, "HR", 900)), "far_outside_training"),
        (well(reading(DECISION, "HR", "l5O")), "invalid_value"),
        (well(reading(None, "HR", 150)), "invalid_value"),
        (
            {
                "age": 50,
                "at": 6,
                "readings": [r | {"time": r["time"] / 60} for r in well()["readings"]],
            },
            "early_decision",
        ),
    ],
)
def test_what_training_cannot_vouch_for_is_undetermined(model, case, code):
    _, band, codes = said(model, case)
    assert band == "undetermined"
    assert code in codes


@pytest.mark.parametrize("value", [400, "haemolysed"])
def test_an_odd_earlier_reading_is_never_low(model, value):
    assert said(model, well(reading(10, "HR", value)))[1] in ("moderate", "high")


def test_an_earlier_stay_does_not_make_a_decision_late(model):
    assert said(model, well(reading(-500_000, "HR", 80))) == said(model, well())


def test_a_rule_tests_the_latest_reading(trained):
    settings = BandSettings(0.12, 0.1, (Rule("SBP", below=90),))
    model = revise_bands(trained.model, trained.validation, trained.report, settings).model
    assert said(model, well(reading(DECISION, "SBP", 40)))[1] == "high"
    assert said(model, well(reading(DECISION + 1, "SBP", 40)))[1] == "low"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"readings": {"HR": 80}}, "must be a list"),
        ({"readings": [["HR", 80]]}, "must be a list"),
        ({"at": "noon"}, "'noon' is not a number of minutes"),
        ({"readings": [reading("2024-01-01T10:00", "HR", 80)]}, "is not a number of minutes"),
    ],
)
def test_a_case_that_cannot_be_read_is_refused_or_set_aside(model, change, words):
    with refused("invalid_value", words):
        said(model, well() | change)
    assert said(model, well() | change, invalid="flag")[1] == "undetermined"


@pytest.mark.parametrize("field", ["at", "readings"])
def test_a_case_needs_its_decision_and_its_readings(model, field):
    with refused("absent_input", field):
        said(model, {name: value for name, value in well().items() if name != field})
