"""A reader remembers how it matched the last request's columns, which must not affect the next."""

import pytest

from core.errors import InputError
from core.inputs.cases import CaseOptions, CaseReader
from core.inputs.kinds.number import NumberInput


def test_the_same_columns_are_matched_again_under_other_options():
    reader = CaseReader([NumberInput("age"), NumberInput("pulse")])
    case = {"age": 70, "bed": "A", "mrn": "B"}
    for column in ("bed", "mrn"):
        assert reader.from_records([case], CaseOptions(column, "missing")).ids == [case[column]]
    with pytest.raises(InputError, match="pulse"):
        reader.from_records([case], CaseOptions("mrn"))
    for case in ({"age": 70, "pulse": 90}, {"Pulse": 90, "AGE": 70}):
        assert reader.from_records([case]).values.tolist() == [[70, 90]]
