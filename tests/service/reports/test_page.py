"""Every shape of report, through its schema and onto its page."""

from html.parser import HTMLParser

import orjson
import polars as pl
import pytest

from core.progress import Progress
from core.risk import drift
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.revision import recalibrate
from core.risk.rules import Rule
from core.risk.spec import About, ColumnMeaning
from schemas.drift import DriftReport
from schemas.report import RiskReport
from service.reports.origin import UNKNOWN
from service.reports.page import render_report
from tests.core.risk.wards import INPUTS, cases_of, simulate, table_of, train

ROW = pl.int_range(pl.len())
MARKUP = "<script>$\\frac$ & 病棟</script>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data if self.tags[-1:] != ["style"] else ""


def checked(schema, report):
    """As stored, with the origin that a job adds, and with the schema's fields exactly."""
    if "origin" in schema.model_fields:
        report = report | {"origin": UNKNOWN.model_dump() | {"exclusions": [MARKUP]}}
    stored = orjson.loads(orjson.dumps(report))
    assert stored == report
    assert schema.model_validate(stored, strict=True).model_dump() == stored
    return stored


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    frame = simulate(1500).with_columns(
        pl.col("ward").replace("icu", MARKUP), pl.col("stay").alias(MARKUP)
    )
    return train(
        frame,
        tmp_path_factory.mktemp("page"),
        extra_tasks=(MARKUP,),
        low_risk_rate=0.05,
        subgroups=("ward", "age"),
        rules=(Rule("saturation", below=90, name=MARKUP),),
        about=About(MARKUP, MARKUP, MARKUP),
        columns={"age": ColumnMeaning(MARKUP, MARKUP)},
    )


def test_the_page_stands_alone_shows_the_figures_and_keeps_text_as_text(trained):
    report = checked(RiskReport, trained.report)
    page = Page(render_report(report, MARKUP))
    assert "script" not in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert page.tags.count("svg") >= 8
    assert page.text.count(MARKUP) > 10
    assert "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**report["auroc"]) in page.text
    assert all(finding["text"] in page.text for finding in report["findings"])
    assert "low under the care that this cohort received" in page.text


@pytest.mark.parametrize(
    ("outcome", "horizon", "words"),
    [("death", "30 days", "death within 30 days."), (None, "in hospital", "“died” (in hospital).")],
)
def test_the_page_words_the_event_as_the_api_does(trained, outcome, horizon, words):
    about = {"outcome": outcome, "horizon": horizon, "population": None}
    report = checked(RiskReport, trained.report | {"about": about, "inputs": []})
    assert words in Page(render_report(report, "m")).text


def test_evaluations_recalibrations_and_drift_fit_too(trained, tmp_path):
    frame = simulate(1000, 1, shift=0.5)
    candidates = [Candidate(name, trained.model, trained.validation) for name in ("m@1", "m@2")]
    result = evaluate(candidates, table_of(frame, tmp_path), EvaluationSpec(), Progress())
    mended = recalibrate(trained.model, result.validation, result.report)
    for report, words in ((result.report, "unchanged"), (mended.report, "refitted")):
        assert words in render_report(checked(RiskReport, report), "m")
    cases = cases_of(trained.model, frame)
    counts = drift.Counter(trained.model).count(cases, trained.model.assess(cases)).counts
    for recent in ([counts], []):
        checked(DriftReport, drift.compare(trained.model, recent))


@pytest.mark.parametrize(
    ("frame", "changes", "words"),
    [
        (simulate(20).with_columns(died=ROW % 2), {"subgroups": ("ward", "age")}, "Not met"),
        (simulate(200).with_columns(age=1), {"inputs": ("age",)}, "better than chance"),
        (simulate(200).with_columns(age="died"), {"inputs": ("age",)}, "Suspected leak."),
        (
            simulate(80).with_columns(day=ROW, died=(ROW % 4 == 0).cast(int)),
            {"time_column": "day", "group_column": "visit", "inputs": (*INPUTS, "day")},
            "too few events to check",
        ),
    ],
    ids=["smallest", "constant", "perfect", "by time"],
)
def test_degenerate_cohorts_still_get_a_page(frame, changes, words, tmp_path):
    report = train(frame, tmp_path, low_risk_rate=0.05, **changes).report
    text = Page(render_report(checked(RiskReport, report), "m")).text
    assert words in text
    assert not {"nan", "nan%", "inf"} & set(text.split())
