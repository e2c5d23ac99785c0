import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from core.ldr.extraction import ERROR_WEIGHT
from core.ldr.figures import balanced_accuracy, class_aurocs, mean_of
from core.ldr.labels import Labels
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.ldr.validation import LabelValidation
from core.progress import Progress
from core.transfer.report import HeldOut, compare
from service.reports.page import render_report
from tests.core.risk.wards import table_of

ROWS = 3000


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """`sepsis` is rare and follows `a`; `fall` is rare and follows nothing, as does grade 2."""
    random = np.random.default_rng(0)
    a, b, c = random.standard_normal((3, ROWS))
    frame = pl.DataFrame({"a": a, "b": b, "c": c}).with_columns(
        sepsis=(random.random(ROWS) < expit(-4 + 1.1 * a)).astype(int),
        fall=(random.random(ROWS) < 0.03).astype(int),
        grade=np.where(random.random(ROWS) < 0.02, 2, b > 0),
        side=(c > 0).astype(int),
    )
    labels = tuple(LabelSpec(name) for name in ("sepsis", "fall", "grade", "side"))
    spec = LdrSpec(inputs=("a", "b", "c"), labels=labels, method="linear", dimensions=3)
    table = table_of(frame, tmp_path_factory.mktemp("rare"))
    return train_ldr_model(table, spec, Progress()).report


def said(report, column):
    return [(f["level"], f["text"]) for f in report["findings"] if repr(column) in f["text"]]


def test_the_figures_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.choice(3, 500, p=[0.8, 0.15, 0.05])
    shares = softmax(random.standard_normal((500, 3)) + np.eye(3)[truth], axis=1)
    area = mean_of(class_aurocs(truth, shares, np.zeros(500, dtype=int))).estimate
    assert area == pytest.approx(roc_auc_score(truth, shares, multi_class="ovr"))
    expected = balanced_accuracy_score(truth, shares.argmax(axis=1))
    assert balanced_accuracy(truth, shares.argmax(axis=1)).estimate == pytest.approx(expected)


def test_a_rare_label_that_is_learnt_is_told_from_one_that_is_not(report):
    sepsis, fall, _, side = report["labels"]
    assert min(sepsis["accuracy"]["estimate"], fall["accuracy"]["estimate"]) > 0.95
    assert [level for level, _ in said(report, "sepsis")] == ["info"]
    assert [level for level, _ in said(report, "fall")] == ["caution"]
    assert sepsis["auroc"]["estimate"] == pytest.approx(0.77, abs=0.06)
    assert fall["neighbour_balanced_accuracy"]["model"]["estimate"] == pytest.approx(0.5, abs=0.03)
    assert (sepsis["judged_by"], side["judged_by"]) == ("auroc", "accuracy")


def test_a_rare_class_that_is_never_found_is_named(report):
    assert report["labels"][2]["accuracy"]["estimate"] > 0.9
    level, text = said(report, "grade")[-1]
    assert (level, text.split(": ")[-1]) == ("caution", "'2'.")


def test_the_page_leads_with_the_auroc(report):
    page = render_report(report, "rare@1")
    assert "AUROC on “sepsis”" in page
    assert "Accuracy on" not in page


def test_a_setting_is_not_chosen_for_naming_a_few_rare_rows():
    random = np.random.default_rng(1)
    codes = (random.random(2000) < 0.05).astype(np.int64)
    validation = LabelValidation.plan(Labels(codes[:, None], (2,), np.ones(1)), 0, ERROR_WEIGHT)
    truth = codes[validation.rows]
    ranks_all = 1.1 * truth + random.standard_normal(2000)
    names_a_few = 9.0 * truth * (random.random(2000) < 0.2)
    costs = [
        validation.calibrate([np.column_stack([-output, output])])[1]
        for output in (ranks_all, names_a_few)
    ]
    assert costs[0] < costs[1]


def test_transfer_to_several_classes_of_which_one_is_rare_is_compared_by_auroc():
    random = np.random.default_rng(0)
    truth = random.choice(3, 2000, p=[0.94, 0.03, 0.03])
    noise = np.log([0.94, 0.03, 0.03]) + 0.3 * random.standard_normal((2000, 3))
    informed, blind = softmax(noise + 0.5 * np.eye(3)[truth], axis=1), softmax(noise, axis=1)
    found = compare(HeldOut(Labels(truth[:, None], (3,), np.ones(1)), informed, blind))
    assert found["error"]["difference"]["estimate"] == 0
    assert found["verdict"] == "better"
