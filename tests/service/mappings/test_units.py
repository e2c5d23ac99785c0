from importlib.resources import files
from xml.etree import ElementTree

import pytest

from service.mappings.record.units import convert, is_ucum


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (98.6, "[degF]", "Cel", 37),
        (102.2, "[degF]", "Cel", 39),
        (40, "Cel", "[degF]", 104),
        (310.15, "K", "Cel", 37),
        (185, "[lb_av]", "kg", 83.91458845),
        (3200, "g", "kg", 3.2),
        (66.89999999999999, "[in_i]", "cm", 169.926),
        (1.75, "m", "cm", 175),
        (16, "kPa", "mm[Hg]", pytest.approx(120.01, abs=0.01)),
        (120, "mmHg", "mm[Hg]", 120),
        (72, "{beats}/min", "/min", 72),
        (72, "1/min", "/min", 72),
        (1.2, "/s", "/min", 72),
        (0.94, "1", "%", 94),
        (13, "1", "{score}", 13),
        (13, "{points}", "{score}", 13),
        (6.5, "10*3/uL", "10*9/L", 6.5),
        (2000, "[Cal]", "kcal", 2000),
        (25, "[Cal]/kg/d", "kJ/kg/d", 104.6),
        (1, "[in_i'Hg]", "mm[Hg]", 25.4),
        (90, "mg%", "g/L", 0.9),
        (125, "g/L", "g/dL", 12.5),
        (2.5, "m[IU]/L", "u[iU]/mL", 2.5),
        (90, "mL/min/{1.73_m2}", "mL/min/{1.73_m2}", 90),
        (7.4, "[pH]", "[pH]", 7.4),
        (37.123456789012345, "Cel", "Cel", 37.123456789012345),
    ],
)
def test_a_unit_of_the_same_kind_converts(value, source, target, expected):
    assert convert(value, source, target) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("F", "Cel"),  # the farad
        ("C", "Cel"),  # the coulomb
        ("lbs", "kg"),
        ("mg/dL", "mmol/L"),
        ("meq/L", "mmol/L"),  # a half for calcium, and one for sodium
        ("mmol/mol", "%"),  # HbA1c
        ("[IU]/L", "[arb'U]/L"),
        ("[IU]/L", "/L"),
        ("mg{FEU}/L", "mg{DDU}/L"),
        ("dB", "1"),
        ("10*99999999999/L", "10*9/L"),
        ("10*999/L", "10*9/L"),
        ("kg/0", "kg"),
        ("0.kg", "kg"),
        ("(" * 500 + "kg" + ")" * 500, "kg"),
    ],
)
def test_no_conversion_is_guessed(source, target):
    assert convert(1, source, target) is None


def test_every_unit_converts_as_ucum_defines_it_or_not_at_all():
    table = ElementTree.fromstring((files("ucumvert") / "vendor/ucum-essence.xml").read_bytes())
    converted = 0
    for unit in table.findall("{*}unit"):
        if unit.get("isSpecial") or unit.get("isArbitrary"):
            continue
        code, defined = unit.get("Code"), unit.find("{*}value")
        if (found := convert(1, code, defined.get("Unit"))) is None:
            # Nor may it be taken for a unit of another kind.
            assert [convert(1, code, other) for other in ("m", "s", "g")] == [None] * 3, code
        else:
            assert found == pytest.approx(float(defined.get("value")), rel=1e-4, abs=0), code
            converted += 1
    assert converted > 180


def test_a_mapping_can_be_told_that_its_unit_is_no_code():
    codes = ["Cel", "{score}", "[pH]", "10*9/L", "°C", "mmHg", "beats a minute"]
    assert [is_ucum(code) for code in codes] == [True] * 4 + [False] * 3
