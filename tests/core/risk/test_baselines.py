"""A model beside the scores in use."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from core.errors import InputError
from core.formats.state import flatten, restore
from core.progress import Progress
from core.risk.cohort import build_cohort
from core.risk.report.baselines import baseline_probability
from core.risk.revision import recalibrate, revise_bands
from core.risk.spec import BandSettings, Baseline, ColumnMeaning
from core.risk.training import train_with_method
from tests.core.risk.triage import ESI, recoded, triaged, with_triage
from tests.core.risk.wards import INPUTS, Regression, cautions, evaluated, spec_of, table_of, train
from tests.core.targets import patients
from tests.core.timeline import stays

PAST, NEW = triaged(3000), triaged(2000, 1)
ROW = pl.int_range(pl.len())
COLOURS = ("Red", "Orange", "Yellow", "Green", "Blue")
NUMBERED = ("1-Immediate", "2-Emergent (1-14 min)", "3-Urgent", "4-Semi-urgent", "5-Nonurgent")


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    return train(PAST, tmp_path_factory.mktemp("compared"), baselines=(ESI,))


@pytest.fixture
def judge(compared, tmp_path):
    return lambda frame, *given: evaluated(frame, tmp_path, compared, baselines=given or (ESI,))


@pytest.fixture
def read(tmp_path):
    def risks(frame, *baselines, **job):
        built = build_cohort(table_of(frame, tmp_path), spec_of(baselines=baselines, **job))
        return built.baselines[0].risk

    return risks


def item_of(result):
    return result.report["comparisons"][-1]


def texts(result):
    return " ".join(finding["text"] for finding in result.report["findings"])


def named(names):
    return PAST.with_columns(pl.col("esi").replace_strict(range(1, 6), names))


def test_the_answer_leads_the_findings_and_the_model_is_as_without_it(compared, tmp_path):
    first, item = compared.report["findings"][0], item_of(compared)
    assert first == {"topic": "baseline", "level": "info", "text": item["statement"]}
    assert first["text"].startswith("The model ranks better than esi, the score in use")
    assert (item["name"], item["verdict"]) == ("esi", "better")
    cuts = [(row["cut"], row["rows"]) for row in item["baseline"]["workloads"]]
    names = ("1", "2 or lower", "3 or lower", "4 or lower")
    assert cuts == [(name, (PAST["esi"] <= k).sum()) for k, name in enumerate(names, 1)]
    assert "more net benefit than esi" in texts(compared)
    plain = train(PAST, tmp_path)
    assert np.array_equal(plain.validation.score, compared.validation.score)
    assert plain.report["comparisons"] == compared.report["comparisons"][:-1]


def test_a_win_over_a_flag_that_catches_as_many_is_put_down_to_ties(judge, compared):
    flagged = NEW.with_columns(flag=(pl.col("risk") > pl.col("risk").quantile(0.9)) * 1)
    result = judge(flagged, Baseline("flag", "higher"))
    first = result.report["findings"][0]
    assert (item_of(result)["verdict"], first["level"]) == ("better", "caution")
    assert "from ties alone" in first["text"]
    assert "from ties alone" not in texts(compared)


def test_a_model_that_is_worse_or_no_better_is_said_to_be(tmp_path):
    truth, itself = Baseline("risk", "higher"), Baseline("age", "higher")
    weak = train(PAST, tmp_path, inputs=("age", "shoe"), baselines=(truth, itself))
    worse, level = weak.report["findings"][:2]
    assert worse["level"] == level["level"] == "caution"
    assert worse["text"].startswith("The model ranks worse than risk")
    assert "catches fewer events than risk does" in worse["text"]
    assert level["text"].startswith("The model is not shown to rank better than age")
    assert "less net benefit than risk" in cautions(weak.report)
    assert "age is among the job's inputs" in texts(weak)


def test_a_leak_puts_the_answer_in_doubt(tmp_path):
    frame = PAST.with_columns(bill=pl.col("died") * 9 + pl.col("shoe") / 10)
    job = {"inputs": (*INPUTS, "bill"), "extra_tasks": ("esi",), "baselines": (ESI,)}
    leaky = train(frame, tmp_path, **job)
    answer, leak = leaky.report["findings"][:2]
    assert (answer["level"], leak["topic"]) == ("caution", "leak")
    assert answer["text"].endswith("Read the cautions below before relying on this.")
    assert "esi taught the model as an extra task" in texts(leaky)


def test_patients_with_no_score_are_counted_and_left_out_of_both_sides(judge):
    frame = recoded(NEW, 4, None)
    judged, scored = judge(frame), frame["esi"].is_not_null().to_numpy()
    details, died = item_of(judged)["baseline"], frame["died"].to_numpy()
    for rows, area in ((scored, details), (~scored, details["unscored"])):
        expected = roc_auc_score(died[rows], judged.validation.score[rows])
        assert area["model_auroc"]["estimate"] == pytest.approx(expected)
    assert details["unscored"]["events"] == died[~scored].sum()
    assert details["workloads"] == item_of(judge(frame.filter(scored)))["baseline"]["workloads"]
    assert "esi is missing for 500 of the patients (25.0%)" in cautions(judged.report)


def test_no_count_shows_a_few_patients(judge):
    rare = NEW.with_columns(esi=pl.when(ROW < 3).then(1).otherwise(pl.col("esi").clip(2)))
    levels = item_of(judge(rare))["baseline"]["levels"]
    assert [level["value"] for level in levels] == ["2 or lower", "3", "4", "5"]

    details = item_of(judge(recoded(NEW, 700, None)))["baseline"]
    counts = [details["scored"], details["unscored"], *details["levels"]]
    assert details["unscored"]["rows"] == 3
    assert {(count["events"], count["event_rate"]) for count in counts} == {(None, None)}

    details = item_of(judge(NEW, Baseline("risk", "higher")))["baseline"]
    assert len(details["levels"]) == 22
    assert min(row["rows"] for row in details["levels"]) >= 10
    assert not {float(row["cut"].split()[0]) for row in details["workloads"]} & {*NEW["risk"]}


def test_a_fine_score_that_is_mostly_zero_still_has_cuts(judge):
    frame = NEW.with_columns(esi=pl.when(pl.col("risk") > 0.4).then("risk").otherwise(0))
    workloads = item_of(judge(frame, Baseline("esi", "higher")))["baseline"]["workloads"]
    assert [row["share"] for row in workloads[:3]] == pytest.approx([0.01, 0.05, 0.1], abs=0.002)


def test_each_level_gets_its_own_rate_from_other_rows(compared):
    """Real scales are far from straight: two levels may differ little, and the next by far."""
    random, rates = np.random.default_rng(0), np.array([0.08, 0.1, 0.42, 0.5, 0.58])
    level = random.choice(5, 3000, p=[0.05, 0.25, 0.45, 0.2, 0.05])
    target = compared.validation.target.of(random.random(3000) < rates[level])
    validation, rows = replace(compared.validation, target=target), np.arange(3000)
    found = baseline_probability(validation, rows, level * 1.0)
    assert np.abs(found - rates[level]).mean() < 0.03
    own = validation.fold == 0
    in_other_folds = target.events[~own & (level == 2)].mean()
    assert found[own & (level == 2)] == pytest.approx(in_other_folds, abs=1e-4)


@pytest.mark.parametrize(
    ("frame", "changes"),
    [
        (named(NUMBERED), {}),
        (named([f"ESI-{k}" for k in range(1, 6)]), {}),
        (named(COLOURS), {"levels": COLOURS}),
        (named(COLOURS), {"levels": ("blue", "green", *COLOURS[2::-1]), "riskier": "higher"}),
        (named([50, 40, 30, 20, 10]), {"riskier": "higher"}),
        (named([2, 1, 0, -1, -2]), {"riskier": "higher"}),
        (named([3, 2, 1, 0, -1]), {"riskier": "higher", "levels": (-1, 0, 1, 2, 3)}),
    ],
)
def test_a_scale_is_read_in_order_however_it_is_written(read, frame, changes):
    risk = read(frame, replace(ESI, **changes))
    assert np.array_equal(np.unique(risk, return_inverse=True)[1], 5 - PAST["esi"])


def test_an_alert_of_yes_or_no_has_one_cut(judge):
    frame = NEW.with_columns(
        esi=pl.when(pl.col("esi") < 3).then(pl.lit("Yes")).otherwise(pl.lit("No"))
    )
    (row,) = item_of(judge(frame, Baseline("esi", "higher")))["baseline"]["workloads"]
    assert row["rows"] == (NEW["esi"] < 3).sum()


@pytest.mark.parametrize("code", [-9, -1, 7, 99, "6-Not triaged", "9-Other"])
def test_a_code_for_no_score_is_refused_until_it_is_declared(read, code):
    frame = recoded(named(NUMBERED) if isinstance(code, str) else PAST, 10, code)
    for baseline in (
        ESI,
        replace(ESI, levels=NUMBERED if isinstance(code, str) else (1, 2, 3, 4, 5)),
    ):
        with pytest.raises(InputError, match="no_score") as refusal:
            read(frame, baseline)
        assert refusal.value.code == "unclear_baseline"
    risk = read(frame, replace(ESI, no_score=(code,)))
    assert np.array_equal(np.isnan(risk), np.arange(3000) % 10 == 0)


@pytest.mark.parametrize("code", [0, 6])
def test_a_code_that_looks_like_a_level_is_found_by_its_name_or_its_outcomes(read, judge, code):
    words = ColumnMeaning(values={str(code): "No triage"})
    with pytest.raises(InputError, match="may stand for no score"):
        read(recoded(PAST, 10, code), ESI, columns={"esi": words})
    report = judge(recoded(NEW, 10, code)).report
    assert f"The event rate where esi is {code} does not fit" in cautions(report)
    assert report["findings"][0]["level"] == "caution"


@pytest.mark.parametrize(
    ("frame", "baselines", "code"),
    [
        (PAST, [Baseline("esi", "higher")], "baseline_backwards"),
        (PAST, [Baseline("died", "higher")], "outcome_misused"),
        (PAST, [Baseline("ESI_RN", "lower")], "unknown_column"),
        (PAST, [ESI, ESI], "repeated_column"),
        (PAST, [Baseline("visit", "higher")], "unclear_baseline"),
        (PAST, [replace(ESI, levels=(1, 2, 3, 3, 4, 5))], "invalid_baseline"),
        (named(COLOURS), [ESI], "unclear_baseline"),
        (named(["1 min", "10 min", "1 hour", "2 hours", "4 hours"]), [ESI], "unclear_baseline"),
        (named([f"2024-01-0{k}" for k in range(1, 6)]), [ESI], "invalid_baseline"),
        (recoded(PAST, 1, 3), [ESI], "invalid_baseline"),
        (recoded(PAST, 1, None), [ESI], "too_few_events"),
        (PAST.with_columns(esi=pl.when(ROW < 25).then("esi")), [ESI], "too_few_events"),
    ],
)
def test_a_column_that_would_mislead_is_refused_before_training(read, frame, baselines, code):
    with pytest.raises(InputError) as refusal:
        read(frame, *baselines)
    assert refusal.value.code == code


def test_a_score_that_tells_nothing_is_doubted_and_one_backwards_refused(judge):
    assert "shoe is not shown to rank" in cautions(judge(NEW, Baseline("shoe", "higher")).report)
    with pytest.raises(InputError, match="Set `riskier` to lower"):
        judge(NEW, Baseline("esi", "higher"))


def test_new_bands_quote_another_workload_and_keep_the_figures(compared):
    stored = restore(*flatten(compared.validation))
    wide = revise_bands(compared.model, stored, compared.report, BandSettings(None, 0.5))
    assert [item["name"] for item in wide.report["comparisons"]] == ["logistic", "esi"]
    assert item_of(wide)["baseline"] == item_of(compared)["baseline"]
    assert "esi at 2 or lower" in compared.report["findings"][0]["text"]
    assert "esi at 3 or lower" in wide.report["findings"][0]["text"]


def test_a_recalibration_mends_net_benefit_and_leaves_the_ranking(compared, judge):
    sicker = judge(triaged(2000, 2, shift=2.0))
    mended = recalibrate(compared.model, sicker.validation, sicker.report)
    assert "less net benefit than esi" in texts(sicker)
    assert "less net benefit" not in texts(mended)
    assert "more net benefit" in texts(mended)
    assert item_of(mended)["baseline"]["workloads"] == item_of(sicker)["baseline"]["workloads"]


def test_a_score_that_came_into_use_late_is_judged_on_the_later_rows(tmp_path):
    frame = PAST.with_columns(day=ROW, esi=pl.when(ROW >= 1900).then("esi"))
    details = item_of(train(frame, tmp_path, time_column="day", baselines=(ESI,)))["baseline"]
    assert (details["scored"]["rows"], details["unscored"]["rows"]) == (1100, 700)
    assert details["net_benefit"]


def test_visits_of_one_patient_narrow_no_interval(compared, tmp_path):
    job = {"baselines": (ESI,), "group_column": "visit"}
    once, thrice = (
        item_of(evaluated(pl.concat([NEW] * visits), tmp_path, compared, **job))
        for visits in (1, 3)
    )
    assert thrice["auroc_difference"] == pytest.approx(once["auroc_difference"])
    gains = [item["baseline"]["workloads"][1]["difference"] for item in (once, thrice)]
    assert gains[0] == pytest.approx(gains[1], abs=0.005)


def test_a_model_of_timed_readings_is_compared_too():
    cohort, readings = stays.simulate(400)
    cohort = with_triage(cohort, 0.2 + 0.2 * cohort["died"].to_numpy())
    spec, table = spec_of(inputs=("age",), id_column="id"), stays.linked(cohort, readings)
    trained = train_with_method(table, replace(spec, baselines=(ESI,)), Regression(), Progress())
    assert "than esi, the score in use" in trained.report["findings"][0]["text"]
    assert {"HR", "esi"} & {item.name for item in trained.model.inputs} == {"HR"}


def test_patients_who_are_lost_are_allowed_for(tmp_path):
    def figures(loss):
        frame = patients.simulate(12_000, loss=loss)
        frame = with_triage(frame, patients.true_risk(frame, 365))
        job = patients.JOB | {"follow_up": replace(patients.FOLLOW_UP, horizons=(365.0,))}
        details = item_of(train(frame, tmp_path, baselines=(ESI,), **job))["baseline"]
        point = next(point for point in details["net_benefit"] if point["threshold"] == 0.1)
        return details["workloads"][1]["caught_by_model"], point["model"], point["baseline"]

    assert figures(1 / 400) == pytest.approx(figures(1e-9), rel=0.1)
