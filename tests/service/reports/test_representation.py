"""The reports of representation models, through their schemas and onto their page."""

import polars as pl
import pytest

from core.ldr.spec import LabelSpec
from core.progress import Progress
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from schemas.ldr_report import LdrReport, RankingTransferReport, TransferReport
from service.reports.page import render_report
from tests.core.ldr.grids import grid, table_of, train
from tests.service.reports.test_page import MARKUP, Page, checked

KNOWN = grid(80).with_columns(pl.col("cell").alias(MARKUP))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    labels = (LabelSpec(MARKUP), LabelSpec("row", 0.5))
    return train(KNOWN, tmp_path_factory.mktemp("page"), labels=labels)


def transfer(trained, folder, label):
    frame = pl.concat([KNOWN.head(40).drop(MARKUP), grid(40, seed=1)])
    table = table_of(frame.with_columns(pl.col("side").alias(MARKUP)), folder)
    return train_transfer_model(table, TransferSpec(label=label), trained.model, Progress()).report


def test_a_representation_page_shows_its_figures_and_keeps_text_as_text(trained):
    report = checked(LdrReport, trained.report)
    page = Page(render_report(report, MARKUP))
    assert "script" not in page.tags
    assert MARKUP in page.text
    for label in report["labels"]:
        for figure in (label["accuracy"], *label["neighbour_accuracy"].values()):
            assert f"{figure['estimate']:.1%}" in page.text


def test_a_transfer_page_sets_the_raw_inputs_beside_the_representation(trained, tmp_path):
    report = checked(TransferReport, transfer(trained, tmp_path, MARKUP))
    page = Page(render_report(report, "m"))
    assert "script" not in page.tags
    assert report["transfer"]["extractor_overlap"]["statement"] in page.text
    for comparison in ("comparison", "comparison_on_new_rows"):
        assert f"{report['transfer'][comparison]['error']['raw']['estimate']:.3f}" in page.text


def test_a_transfer_that_ranks_has_the_page_of_a_risk_model(trained, tmp_path):
    report = checked(RankingTransferReport, transfer(trained, tmp_path, "odd"))
    assert report["transfer"]["comparison"]["statement"] in Page(render_report(report, "m")).text
