"""An offered limit suits the column's unit and values, or nothing is offered."""

import numpy as np
import pytest

from core.arrays import Coded
from core.evidence.ordinary import ordinary_values
from core.inputs.kinds.number import NumberInput
from core.risk.red_flags import offer_red_flags
from core.risk.rules import Rule
from core.risk.spec import About, ColumnMeaning
from core.risk.wording import Wording

RANDOM = np.random.default_rng(0)


def around(centre, spread, most=np.inf):
    return np.minimum(RANDOM.normal(centre, spread, 500), most)


ADULTS, CHILDREN = RANDOM.uniform(18, 95, 500), RANDOM.uniform(0, 15, 500)
PULSE, CELSIUS, SATURATION = around(85, 15), around(37.2, 0.8), around(96, 3, 100)


def offer(columns, meanings=None, population=None, rules=()):
    meanings = {name: ColumnMeaning(**fields) for name, fields in (meanings or {}).items()}
    wordings = [Wording.of(NumberInput(name), meanings) for name in columns]
    ordinary = ordinary_values(Coded(np.column_stack(list(columns.values())), (0,) * len(columns)))
    found = offer_red_flags(wordings, ordinary, About(population=population), rules)
    return {rule.column: (rule.below, rule.above) for rule in found}


@pytest.mark.parametrize(
    ("name", "values", "meaning", "limits"),
    [
        ("SpO2", SATURATION, {}, (90, None)),
        ("o2sat", SATURATION / 100, {}, (0.9, None)),
        ("Triage HR", PULSE, {"unit": "bpm"}, (41, 130)),
        ("v17", PULSE, {"label": "Pulse"}, (41, 130)),
        ("RR", around(18, 4), {}, (9, 30)),
        ("sbp_mmhg", around(130, 22), {}, (90, 219)),
        ("temp", CELSIUS, {}, (35.1, None)),
        ("temp", CELSIUS * 1.8 + 32, {}, (95.1, None)),
        ("GCS", around(15, 2, 15).round(), {}, (13, None)),
        ("temp", CELSIUS, {"unit": "°F"}, None),
        ("temp", np.where(ADULTS > 70, CELSIUS * 1.8 + 32, CELSIUS), {}, None),
        ("spo2", np.where(ADULTS > 70, SATURATION / 100, SATURATION), {}, None),
        ("saturation", around(30, 8), {}, None),  # of transferrin
        ("RR", around(130, 22), {}, None),  # Riva-Rocci: a blood pressure
        ("sbp", around(17, 3), {"unit": "kPa"}, None),
        ("sbp", around(88, 14), {}, None),  # the values of a mean pressure
        ("mean_bp", around(110, 14), {}, None),
        ("bp", around(130, 22), {}, None),
        ("pulse_pressure", around(60, 10), {}, None),
        ("pulse", around(0, 1), {}, None),  # standardised
        ("pulse", np.full(500, np.nan), {}, None),
    ],
)
def test_a_limit_suits_the_unit_and_the_values(name, values, meaning, limits):
    assert offer({"age": ADULTS, name: values}, {name: meaning}).get(name) == limits


def test_nothing_is_offered_for_children():
    assert offer({"pulse": PULSE})
    assert not offer({"pulse": PULSE, "age": CHILDREN})
    assert not offer({"pulse": PULSE, "age": np.where(ADULTS > 80, CHILDREN, ADULTS)})
    assert not offer({"pulse": PULSE, "age_months": ADULTS})
    assert not offer({"pulse": PULSE, "age": 24 + 12 * CHILDREN})
    assert not offer({"pulse": PULSE}, population="Children with fever")
    assert not offer({"pulse": around(112, 20), "spo2": SATURATION})


def test_the_sites_own_limit_stands():
    rules = [Rule("pulse", above=150), Rule("spo2", below=85)]
    assert offer({"pulse": PULSE, "spo2": SATURATION}, rules=rules) == {"pulse": (41, None)}


def test_a_limit_that_nobody_could_pass_hides_no_red_flag():
    rules = [Rule("pulse", below=4, above=1300), Rule("spo2", below=0.9)]
    offered = offer({"pulse": PULSE, "spo2": SATURATION}, rules=rules)
    assert offered == {"pulse": (41, 130), "spo2": (90, None)}
