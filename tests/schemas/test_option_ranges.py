"""The schemas alone hold the ranges of options, so they must match what core can run."""

from typing import get_args

import pytest
from pydantic import ValidationError

from core.ldr.methods import DEFAULTS
from core.ranking.kernel import estimator as kernel
from core.ranking.net import estimators as net
from core.ranking.study_plan import TASK_WEIGHTS
from core.risk.training import METHODS
from schemas.representations import LdrJob, LdrOptions
from schemas.risk import OPTIONS, KernelOptions, NetOptions, RiskJob, StudyJob

COHORT = {"dataset": "d", "inputs": ["age"]}
VALID = {
    RiskJob: COHORT | {"kind": "risk", "model": "m", "outcome": "died"},
    StudyJob: COHORT | {"kind": "study", "outcome": "died"},
    LdrJob: COHORT | {"kind": "ldr", "model": "m", "labels": [{"column": "ward"}]},
}


def choices(schema, name):
    return get_args(get_args(schema.model_fields[name].annotation)[0])


@pytest.mark.parametrize("method", METHODS)
def test_a_methods_schema_has_its_options_and_allows_its_defaults(method):
    defaults = METHODS[method]().options()
    assert OPTIONS[method].model_validate(defaults).model_dump() == defaults


def test_the_schemas_offer_the_choices_that_core_has():
    assert LdrOptions.model_validate(DEFAULTS).model_dump() == DEFAULTS
    assert choices(NetOptions, "loss") == get_args(net.Loss)
    assert choices(NetOptions, "balance") == get_args(net.Balance)
    assert choices(KernelOptions, "loss") == get_args(kernel.Loss)
    assert set(get_args(StudyJob.model_fields["method"].annotation)) == set(TASK_WEIGHTS)


@pytest.mark.parametrize(
    ("job", "method", "name", "value"),
    [
        (RiskJob, "auto", "time_limit", 0),
        (RiskJob, "kernel", "task_weight", 1.1),
        (RiskJob, "kernel", "kernel_width", 0),
        (RiskJob, "kernel", "steps", -1),
        (RiskJob, "kernel", "loss", "x"),
        (RiskJob, "kernel", "neighbours", 0),
        (RiskJob, "net", "task_weight", 1),
        (RiskJob, "net", "epochs", 0),
        (RiskJob, "net", "hidden", 0),
        (RiskJob, "net", "loss", "hinge"),
        (RiskJob, "net", "balance", "x"),
        (StudyJob, "kernel", "lambda", 1),
        (StudyJob, "kernel", "seed", 1),
        (StudyJob, "kernel", "steps", -1),
        (StudyJob, "net", "epochs", 0),
        (LdrJob, "auto", "centres", 6.5),
        (LdrJob, "auto", "map", "sammon"),
    ],
)
def test_a_bad_option_is_named(job, method, name, value):
    with pytest.raises(ValidationError) as refusal:
        job.model_validate(VALID[job] | {"method": method, "options": {name: value}})
    assert [fault["loc"] for fault in refusal.value.errors()] == [("options", name)]


@pytest.mark.parametrize(
    ("name", "value"), [("method", "auto"), ("trials", 1), ("seed", -1), ("sizes", [100] * 13)]
)
def test_a_studys_bad_setting_is_named(name, value):
    with pytest.raises(ValidationError) as refusal:
        StudyJob.model_validate(VALID[StudyJob] | {name: value})
    assert [fault["loc"] for fault in refusal.value.errors()] == [(name,)]
