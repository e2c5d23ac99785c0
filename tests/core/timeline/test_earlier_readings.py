"""An ordinary latest reading does not vouch for those before it."""

import numpy as np
import pytest

from core.inputs.cases import CaseReader
from core.risk.bands import BANDS, LOW
from core.risk.revision import revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings
from tests.core.timeline.stays import DECISION, linked
from tests.core.timeline.test_scoring import reading, well


def verdict(model, case):
    found = model.assess(CaseReader(model.inputs).from_records([case]))
    return BANDS[found.band[0]], " ".join(warning.message for warning in found.warnings.get(0, ()))


def ruled(trained, rule, table=None):
    settings = BandSettings(0.12, 0.1, (rule,))
    return revise_bands(trained.model, trained.validation, trained.report, settings, table)


@pytest.mark.parametrize("pressure", [77, 173])
def test_a_collapse_between_ordinary_readings_is_not_low(model, pressure):
    assert verdict(model, well(reading(200, "SBP", pressure))) == (
        "moderate",
        "Not called low: too few in training had such an earlier reading of SBP.",
    )
    assert verdict(model, well(reading(DECISION + 1, "SBP", pressure))) == ("low", "")


@pytest.mark.parametrize(
    ("rule", "value"),
    [(Rule("SBP", below=105), 104), (Rule("alertness", ("confused",)), "confused")],
)
def test_an_earlier_reading_that_met_a_rule_is_not_low(trained, rule, value):
    case, model = well(reading(200, rule.column, value)), ruled(trained, rule).model
    assert verdict(trained.model, case)[0] == verdict(model, well())[0] == "low"
    assert verdict(model, case) == (
        "moderate",
        f"Not called low: an earlier reading of {rule.column} met a site rule.",
    )


def test_an_earlier_category_that_training_lacked_is_not_low(model):
    band, words = verdict(model, well(reading(200, "alertness", "comatose")))
    assert band == "moderate"
    assert "3 hours before the decision: A value not seen in training." in words


def test_the_report_counts_these_guards_as_they_are_served(past, trained):
    table = linked(*past)
    revised = ruled(trained, Rule("SBP", below=100), table)
    model, guards = revised.model, revised.validation.guards
    found = model.assess(CaseReader(model.inputs).from_table(table))
    held = np.isinf(guards.lifts) | guards.rules[0].could_fire
    earlier = [row for row, said in found.warnings.items() if "earlier" in said[-1].message]
    assert len(earlier) > 10
    assert held[earlier].all()
    assert not held[found.band == LOW].any()
