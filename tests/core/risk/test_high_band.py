"""A high band that is set by a probability."""

import numpy as np
import pytest

from core.errors import InputError
from core.risk.bands import HIGH, LOW
from core.risk.revision import recalibrate, revise_bands
from core.risk.spec import BandSettings
from tests.core.risk.wards import cases_of, cautions, evaluated, simulate


def revised(trained, probability, share=0.0, rate=None):
    settings = BandSettings(rate, share, high_risk_probability=probability)
    return revise_bands(trained.model, trained.validation, trained.report, settings)


def scored(model):
    found = model.assess(cases_of(model, simulate(1500, 5)))
    return found.band[found.rank > 0], found.probability[found.rank > 0]


def test_a_case_is_high_from_exactly_that_probability(trained):
    _, probabilities = scored(trained.model)
    edge = float(np.quantile(probabilities, 0.8, method="lower"))  # one case's very own
    band, probability = scored(revised(trained, edge, rate=0.03).model)
    assert np.array_equal(band == HIGH, probability >= edge)
    assert (band == LOW).any()


def test_with_a_share_too_a_case_is_high_by_either(trained):
    def share(*settings):
        return revised(trained, *settings).report["bands"]["table"][HIGH]["share"]

    assert share(0.9, 0.1) == share(None, 0.1) > share(0.9)
    assert share(0.2, 0.1) == share(0.2) > share(None, 0.1)


def test_a_recalibration_keeps_the_probability_and_moves_the_share(trained, tmp_path):
    before = revised(trained, 0.3)
    sicker = evaluated(simulate(2000, 3, shift=1.0), tmp_path, before)
    after = recalibrate(before.model, sicker.validation, sicker.report)
    band, probability = scored(after.model)
    assert np.array_equal(band == HIGH, probability >= 0.3)
    assert (band == HIGH).mean() > 1.5 * (scored(before.model)[0] == HIGH).mean()
    assert after.report["bands"]["high_above"] == 0.3


def test_a_probability_that_nobody_or_everybody_reaches_is_objected_to(trained):
    nobody, everybody = revised(trained, 0.99999), revised(trained, 1e-9)
    assert "No patient's probability reaches the 99.999%" in cautions(nobody.report)
    assert "A patient of average risk is high" in cautions(everybody.report)
    assert not (scored(nobody.model)[0] == HIGH).any()
    assert (scored(everybody.model)[0] == HIGH).all()
    assert "high_risk_probability" not in cautions(revised(trained, 0.3).report)


def test_it_must_exceed_the_low_bands_rate():
    with pytest.raises(InputError, match="above any `low_risk_rate`"):
        BandSettings(0.05, high_risk_probability=0.05)
