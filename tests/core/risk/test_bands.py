"""A report's shares and event rates are those that are served."""

import numpy as np
import polars as pl
import pytest

from core.risk.bands import HIGH, LOW
from core.risk.revision import revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings
from tests.core.risk.wards import cases_of, cautions, evaluated, simulate, table_of, train

RULES = (Rule("saturation", below=92, name="Hypoxia"), Rule("ward", ("icu",)))


def gappy(rows, seed):
    gaps = np.random.default_rng(seed).random((2, rows)) < 0.04
    return simulate(rows, seed).with_columns(
        pl.when(~pl.Series(gap)).then(name)
        for name, gap in zip(("pulse", "saturation"), gaps, strict=True)
    )


def shares(report):
    return [band["share"] for band in report["bands"]["table"]]


def served(model, frame):
    return np.bincount(model.assess(cases_of(model, frame)).band, minlength=4) / len(frame)


def revised(trained, rules, table=None):
    settings = BandSettings(0.03, rules=rules)
    return revise_bands(trained.model, trained.validation, trained.report, settings, table)


def test_training_and_evaluation_count_rules_and_guards(tmp_path):
    trained = train(gappy(6000, 0), tmp_path, low_risk_rate=0.04, rules=RULES)
    unseen = gappy(10_000, 1)
    truth = served(trained.model, unseen)
    assert truth[HIGH] > 0.3
    assert shares(trained.report) == pytest.approx(served(trained.model, gappy(6000, 0)), abs=0.005)
    assert "against the 10% planned by score: Hypoxia (saturation below 92)" in cautions(
        trained.report
    )

    report = evaluated(unseen, tmp_path, trained).report
    assert shares(report) == pytest.approx(truth, abs=1e-9)
    low = unseen.filter(trained.model.assess(cases_of(trained.model, unseen)).band == LOW)
    assert report["bands"]["table"][LOW]["events"] == low["died"].sum()
    chosen = next(choice for choice in trained.report["bands"]["choices"] if choice["rate"] == 0.04)
    assert chosen["share"] == shares(trained.report)[LOW]


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_mistyped_limit_is_shown_and_named(trained, has_rows, tmp_path):
    table = table_of(simulate(4000), tmp_path) if has_rows else None
    report = revised(trained, (Rule("pulse", below=650),), table).report
    assert shares(report) == pytest.approx([0, 0, 1, 0])
    assert "The rule pulse below 650 alone makes 100% of patients high" in cautions(report)
    assert report["bands"]["counted"] == has_rows


@pytest.mark.parametrize("rule", [*RULES, Rule("lactate", above=1.3), Rule("age", below=50)])
@pytest.mark.parametrize("other_rows", [False, True])
def test_without_the_rows_a_new_rules_share_is_estimated_and_said_to_be(
    trained, rule, other_rows, tmp_path
):
    table = table_of(simulate(4000, seed=3), tmp_path) if other_rows else None
    result = revised(trained, (rule,), table)
    assert shares(result.report)[HIGH] == pytest.approx(
        served(result.model, simulate(4000))[HIGH], abs=0.04
    )
    assert result.report["bands"]["table"][HIGH]["event_rate"] is None
    assert "are estimates" in cautions(result.report)


def test_a_rule_can_be_dropped_without_the_rows_and_adding_one_makes_nobody_low(trained, tmp_path):
    without = revised(trained, ())
    assert without.report["bands"]["counted"]
    assert shares(without.report)[HIGH] == pytest.approx(0.1, abs=0.001)
    with_more = revised(trained, RULES, table_of(simulate(4000), tmp_path))
    assert with_more.model.bands.low_cut == without.model.bands.low_cut


def test_a_limit_that_nobody_comes_near_is_named(trained):
    slips = (Rule("saturation", below=0.9), Rule("temp", below=35.1, above=102))
    said = cautions(revised(trained, (*slips, Rule("pulse", below=30, above=180))).report)
    assert "came near saturation below 0.9" in said
    assert "came near temp above 102" in said
    assert said.count("came near") == 2
