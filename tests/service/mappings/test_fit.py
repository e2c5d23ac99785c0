"""Checking, inheriting and drafting mappings."""

import pydantic
import pytest

from core.errors import InputError
from schemas.cohorts import About
from schemas.hospital.mapping import FhirMapping
from service.mappings.draft import draft_mapping
from service.mappings.fit import inherit, require_fit
from service.mappings.inputs import ModelInput
from tests.service.mappings.records import CONFUSION, mapped

ABOUT = About(outcome="death", horizon="30 days")
CELSIUS, WEIGHT = {"loinc": ["8310-5"], "unit": "Cel"}, {"loinc": ["29463-7"], "unit": "kg"}
PRESENT = {"condition": [CONFUSION]}


def categories(*labels):
    return {"type": "category", "categories": list(labels)}


def check(source, input, about=ABOUT):
    found = mapped({"x": source}, {"x": input})
    require_fit(found.mapping, about, found.inputs)


@pytest.mark.parametrize(
    ("source", "input", "fault"),
    [
        (CELSIUS, {"unit": "°F"}, r"must be \[degF\]"),
        (CELSIUS, {"usual": (97, 99, 103)}, "median in training, 99"),
        (CELSIUS | {"unit": "°C"}, {}, "not a UCUM code"),
        (CELSIUS | {"unit": "C"}, {"unit": "°C"}, "must be Cel"),
        (WEIGHT, {"unit": "lbs"}, r"must be \[lb_av\]"),
        (CELSIUS, categories("low", "high"), "Add `bins`"),
        (CELSIUS | {"bins": [{"value": "hot"}]}, categories("low", "high"), "not 'hot'"),
        ({"patient": "age"}, {"unit": "months"}, "must be mo"),
        ({"patient": "sex"}, categories("F", "M"), "Add `values`"),
        ({"patient": "sex"}, {}, "Add `values`"),
        ({"patient": "sex", "values": {"M": "M"}}, categories("F", "M"), "FHIR has male"),
        ({"patient": "sex", "bins": [{"value": 1}]}, {}, "`bins` need a number"),
        ({"encounter": "class"}, categories("EMER"), "Add `values`"),
        ({"encounter": "start"}, {}, "is no number"),
        (PRESENT, {"usual": (1, 1, 2)}, "present and absent"),
        (PRESENT, {"usual": (1, 1, 1)}, "present and absent"),
        (PRESENT, categories("none", "mild"), "present and absent"),
        (PRESENT | {"values": {"true": 2}}, {}, "must have the keys"),
        ({"constant": "high"}, {}, "takes a number"),
        ({"constant": "3/4/2020"}, {"type": "date"}, "takes a date"),
    ],
)
def test_a_mapping_that_would_give_wrong_values_is_refused(source, input, fault):
    with pytest.raises(InputError, match=fault):
        check(source, input)


@pytest.mark.parametrize(
    ("source", "input"),
    [
        (CELSIUS, {"unit": "°C", "usual": (36, 38, 40)}),
        (CELSIUS, {"unit": "degrees, by mouth"}),
        ({"loinc": ["6690-2"], "unit": "10*3/uL"}, {"unit": "10^9/L"}),
        ({"loinc": ["9269-2"], "unit": "{score}"}, categories("3", "14", "15")),
        ({"patient": "sex"}, categories("Female", "Male")),
        (
            {"patient": "age", "bins": [{"below": 65, "value": 0}, {"value": 1}]},
            categories("0", "1"),
        ),
        (PRESENT, categories("N", "Y")),
        (PRESENT | {"values": {"true": 2, "false": 1}}, {"usual": (1, 1, 2)}),
        ({"constant": None}, categories("a")),
    ],
)
def test_a_mapping_that_fits_is_taken_only_with_an_outcome_and_a_horizon(source, input):
    check(source, input)
    with pytest.raises(InputError, match="by when"):
        check(source, input, About(outcome="death"))


def test_a_misspelt_and_an_unmapped_input_are_both_named():
    mapping = FhirMapping(inputs={"temprature": CELSIUS})
    with pytest.raises(InputError, match=r"Did you mean 'temperature'.*No source .* 'temperature'"):
        require_fit(mapping, ABOUT, [ModelInput(name="temperature", type="number", label="T")])


@pytest.mark.parametrize(
    "fields",
    [
        {"inputs": {"x": {"loinc": ["8310-5"]}}},
        {"inputs": {"x": {"unit": "Cel"}}},
        {"inputs": {"x": 3}},
        {"inputs": {"x": CELSIUS | {"max_age": 3}}},
        {"inputs": {"x": CELSIUS | {"patient": "age"}}},
        {"inputs": {"x": CELSIUS | {"bins": [{"below": 1, "value": 0}]}}},
        {"inputs": {"x": {"condition": ["J44"]}}},
        {"inputs": {}, "time_zone": "../etc/passwd"},
        {"inputs": {}, "indicators": {"undetermined": "info"}},
        {"inputs": {}, "applies_to": {"min_age": 18, "max_age": 17}},
    ],
)
def test_a_malformed_mapping_is_refused(fields):
    with pytest.raises(pydantic.ValidationError):
        FhirMapping(**fields)


def inherited(source, old, new):
    later = mapped({"x": source}, {"x": new})
    earlier = mapped({"x": source, "dropped": {"patient": "age"}}, {"x": old})
    return inherit(earlier, ABOUT, later.inputs)


def test_a_mapping_is_inherited_less_the_inputs_that_have_gone():
    found = inherited(WEIGHT, {"usual": (50, 74, 100)}, {"usual": (52, 80, 115), "unit": "kg"})
    assert found == FhirMapping(inputs={"x": WEIGHT})


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        (WEIGHT, {"unit": "kg"}, {"unit": "lb"}),
        (WEIGHT, {"usual": (50, 74, 100)}, {"usual": (110, 163, 220)}),
        (WEIGHT, {}, categories("70", "80")),
        (WEIGHT, {}, {"name": "mass"}),
        ({"patient": "sex"}, categories("female", "male"), categories("F", "M")),
        (
            {"patient": "sex", "values": {"male": 1, "female": 2}},
            {"meanings": {"1": "male"}},
            {"meanings": {"1": "female"}},
        ),
    ],
)
def test_a_mapping_is_not_inherited_by_an_input_that_means_something_else(source, old, new):
    assert inherited(source, old, old)
    assert inherited(source, old, new) is None


def test_a_draft_maps_what_the_names_settle_and_asks_about_the_rest():
    columns = {
        "Age": {"usual": (30, 60, 90)},
        "gender": categories("F", "M"),
        "Pulse": {"usual": (60, 90, 130)},
        "temp": {"usual": (97, 99, 103)},
        "height_cm": {"usual": (150, 170, 190)},
        "v7": {"label": "Systolic pressure", "unit": "mmHg"},
        "weight": {"usual": (50, 74, 100)},
        "pulse_pressure": {"usual": (30, 50, 80)},
    }
    inputs = mapped(dict.fromkeys(columns, WEIGHT), columns).inputs
    draft = draft_mapping(inputs)
    sources = draft.mapping["inputs"]
    assert draft.mapping["applies_to"] == {"min_age": 18}
    assert sources["gender"] == {"patient": "sex", "values": {"male": "M", "female": "F"}}
    assert sources["pulse_pressure"] == {"constant": None}
    units = {name: source["unit"] for name, source in sources.items() if "loinc" in source}
    assert units == {
        "Pulse": "/min",
        "temp": "[degF]",
        "height_cm": "cm",
        "v7": "mm[Hg]",
        "weight": None,
    }
    assert "'weight'" in draft.to_confirm[0]
    with pytest.raises(pydantic.ValidationError, match="give the `unit`"):
        FhirMapping(**draft.mapping)
    sources["weight"]["unit"] = "kg"
    require_fit(FhirMapping(**draft.mapping), ABOUT, inputs)
