"""A model that left out a vital sign says so in every report of it."""

from core.progress import Progress
from core.risk.revision import recalibrate
from core.risk.training import train_risk_model
from tests.core.risk.wards import cautions, evaluated, simulate, spec_of, table_of


def test_the_caution_outlasts_an_evaluation_and_a_recalibration(tmp_path):
    spec = spec_of(method="additive", options={"most_inputs": 2})
    trained = train_risk_model(table_of(simulate(800), tmp_path), spec, Progress())
    later = evaluated(simulate(800, 1), tmp_path, trained)
    revised = recalibrate(trained.model, later.validation, later.report)
    for result in (trained, later, revised):
        assert "red flags: temp below 35.1; saturation below 90." in cautions(result.report)
