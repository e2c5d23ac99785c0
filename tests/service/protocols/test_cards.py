"""What a clinician reads."""

import uuid
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from core.risk.assessment import Explanation, Reason
from schemas.cohorts import About
from service.mappings.record.extracts import Citation, Extract
from service.protocols.cds_hooks.cards import card
from service.protocols.fhir.resources import risk_assessment
from service.protocols.markdown import markdown_text, one_line
from service.protocols.verdict import CaseScore, Verdict, percent
from service.scoring.session import Receipt
from tests.service.mappings.records import AT, mapped

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "<script>alert(1)</script> ![x](http://evil.test/a.png)\n\n# **big** www.evil.test"


def verdict(band, probability, words="death", doubtful=(), rules=(), **fields):
    reasons = (
        Reason("x", words, "kg", 83.9145, "83.9145 kg", "70 kg", 0.4),
        Reason("y", "Age", "years", 35.0, "35 years", "60 years", -0.1),
    )
    rank, explanation = probability and 1, Explanation(0, reasons, 0)
    case = CaseScore(band, rank, probability, rules, ["y"], [], explanation)
    about = About.model_construct(outcome=words, horizon="30 days", population=words)
    receipt = Receipt("ward", 3, about, "a1", "2026-01-01T00:00:00Z")
    mapping = mapped({name: {"constant": None} for name in "xy"}, {"y": {"label": words}}, **fields)
    patient = Citation(reference="Patient/p", name="Patient/p")
    extract = Extract(
        patient=patient, notes=[words], doubtful=list(doubtful), measured={"x": "5 min old"}
    )
    return Verdict(mapping, extract, receipt, case)


@pytest.mark.parametrize("doubt", [{"unsettled": ["x"]}, {"is_cut_short": True}])
def test_a_record_that_may_hold_worse_is_not_called_low(doubt):
    low = verdict("low", 0.01)
    found = card(replace(low, extract=low.extract.model_copy(update=doubt)), uuid.uuid4())
    assert (found["indicator"], found["extension"]["wardrank.band"]) == ("warning", "moderate")
    assert found["summary"].endswith("but the record needs checking")


def shown(*arguments, **options):
    return card(verdict(*arguments, **options), uuid.uuid4())


@pytest.mark.parametrize(
    ("band", "probability", "indicator", "summary"),
    [
        ("low", 0.0112, "info", "Low risk of death within 30 days: 1.1%"),
        ("moderate", 0.08, "info", "Moderate risk of death within 30 days: 8.0%"),
        ("high", 0.5, "critical", "High risk of death within 30 days: 50.0%"),
    ],
)
def test_a_card_gives_the_band_and_the_probability_of_what(band, probability, indicator, summary):
    found = shown(band, probability)
    assert (found["summary"], found["indicator"]) == (summary, indicator)
    assert found["extension"]["wardrank.probability"] == probability
    assert (
        "- death: 83.91 kg (5 min old), which raises the estimate compared with 70 kg"
        in found["detail"]
    )
    assert "- Age: 35 years, which lowers the estimate" in found["detail"]
    assert "**Missing:** death" in found["detail"]
    assert shown(band, probability, indicators={band: "warning"})["indicator"] == "warning"


def test_an_undetermined_case_gets_no_reassurance():
    found = shown("undetermined", None)
    assert found["summary"] == "Undetermined risk of death within 30 days: assess the patient"
    assert found["indicator"] == "warning"
    assert "wardrank.probability" not in found["extension"]
    assert "lowers" not in found["detail"]
    (prediction,) = risk_assessment(verdict("undetermined", None), AT)["prediction"]
    assert "probabilityDecimal" not in prediction
    assert prediction["qualitativeRisk"] == {"text": "undetermined"}
    assert "not a finding of low risk" in prediction["rationale"]


@pytest.mark.parametrize("probability", [None, 0.01])
def test_a_rule_makes_a_card_critical_whatever_the_probability(probability):
    found = shown("high", probability, rules=["SpO2 below 85"])
    assert found["summary"] == "High risk of death within 30 days by the site's rule"
    assert found["indicator"] == "critical"
    assert found["detail"].startswith("High by the site's rule: SpO2 below 85.")


def test_a_patient_is_not_low_on_an_older_reading_where_a_newer_one_was_unusable():
    found = shown("low", 0.01, doubtful=["x"])
    assert found["indicator"] == "warning"
    assert found["extension"]["wardrank.band"] == "moderate"
    assert found["summary"].endswith("but a reading needs checking")


def test_a_probability_is_never_rounded_to_a_certainty():
    assert [percent(p) for p in (0.0004, 0.001, 0.9996)] == ["under 0.1%", "0.1%", "over 99.9%"]


def test_probability_decimal_is_a_percentage_unless_the_site_chooses_a_fraction():
    for fields, expected in (({}, 2.0), ({"probability_as": "fraction"}, 0.02)):
        (prediction,) = risk_assessment(verdict("low", 0.02, **fields), AT)["prediction"]
        assert prediction["probabilityDecimal"] == expected
        assert "is 2.0%" in prediction["rationale"]


def test_a_long_outcome_gives_way_to_the_finding():
    summary = shown("high", 0.5, words="a long\noutcome " * 60)["summary"]
    assert len(summary) == 139
    assert summary.endswith("…: 50.0%")
    assert "\n" not in summary


def test_users_text_adds_no_markup_to_a_card_or_an_assessment():
    def structure(words):
        tokens = MARKDOWN.parse(shown("high", 0.5, words=words)["detail"])
        return [part.type for token in tokens for part in (token, *(token.children or ()))]

    assert structure(HOSTILE) == structure("death")
    assert "<script" not in risk_assessment(verdict("high", 0.5, HOSTILE), AT)["text"]["div"]
    assert markdown_text("http://a.test www.a.test a@b.test ward@3") == (
        "http\\://a.test www\\.a.test a@\u2060b.test ward@3"
    )


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.text("a1 \n\\`*_[]()<>&#;!|~-+=.:/$", min_size=1).filter(str.strip))
@example("1. a")
@example("&lt; a_a _a_ a__a__")
def test_escaped_text_reads_back_as_itself(text):
    _, inline, _ = MARKDOWN.parse(markdown_text(text))
    assert [(part.type, part.content) for part in inline.children] == [("text", one_line(text))]
