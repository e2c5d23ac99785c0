"""Models that read a text, from the job to the case."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from core.formats.state import flatten, restore
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from core.risk import drift
from core.risk.bands import BANDS
from core.risk.cohort import build_cohort
from core.risk.follow_up import FollowUp
from core.risk.rules import Rule
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from tests.core.timeline import stays
from tests.core.uploads import refused
from tests.core.words.visits import NAME, adding, cases, scores, simulate, spec, stored, train

FEW = pl.col("admitted").cum_sum().le(9) & pl.col("admitted").eq(1)


@pytest.fixture(scope="module")
def trained():
    return train(adding(simulate(), NAME, FEW))


@pytest.fixture(scope="module")
def model(trained):
    return trained.model


def auroc_on(model, frame):
    values = CaseReader(model.inputs).from_table(stored(frame)).values
    return roc_auc_score(frame["admitted"], model.scorer.score(values))


def bands(model, *texts):
    found = model.assess(cases(model, *texts))
    codes = [[warning.code for warning in found.warnings.get(k, ())] for k in range(len(texts))]
    return [BANDS[band] for band in found.band], codes


def test_spelling_makes_no_difference(model):
    assert (
        len({*scores(model, "general weakness", "General Weakness.", " GENERAL, WEAKNESS!")}) == 1
    )
    assert len({*scores(model, "general weakness", "genral waekness", "gen weakness")}) == 1
    assert len({*scores(model, "no chest pain", "Denies chest pain", "chest pain -ve")}) == 1


def test_a_denied_finding_is_no_finding_and_hides_none(model):
    denied, had, after, plain = scores(
        model, "cough, no chest pain", "cough, chest pain", "no fever chest pain", "chest pain"
    )
    assert had > denied + 1.5
    assert abs(after - plain) < 0.7


def test_a_score_has_the_same_bits_alone_in_a_batch_from_a_file_and_once_stored(model):
    frame = simulate(700, seed=1)
    reader, again = CaseReader(model.inputs), restore(*flatten(model))
    whole = model.scorer.score(reader.from_table(stored(frame)).values)
    of_file = CaseReader(again.inputs).from_file(frame.write_csv().encode())
    assert (again.scorer.score(of_file.values) == whole).all()
    for row in range(0, 700, 25):
        assert (
            model.scorer.score(reader.from_records([frame.row(row, named=True)]).values)
            == whole[row]
        )


def test_reasons_and_the_report_name_the_words(trained, model):
    texts = "Headache and CHEST PAIN since noon", "rash, no chest pain", None
    found = model.assess(cases(model, *texts), explain=True)
    reasons = [{r.column: r for r in e.reasons}["complaint"] for e in found.explanations[:2]]
    assert reasons[0].text == "“chest pain” (not known to the model: “and”, “since”, “noon”)"
    assert (reasons[0].value, reasons[0].compared_with) == (texts[0], "an average text")
    assert reasons[0].contribution > 0 > reasons[1].contribution
    assert "“rash”" in reasons[1].text
    assert "“chest" not in reasons[1].text
    for score, told in zip(found.score, found.explanations, strict=True):
        parts = told.baseline + told.others + sum(reason.contribution for reason in told.reasons)
        assert parts == pytest.approx(score)
    (told,) = model.assess(cases(model, "gen weakness"), explain=True).explanations
    assert told.reasons[0].text.endswith("(not known to the model: “gen” read as “general”)")
    first = trained.report["inputs"][0]
    words = [entry["word"] for entry in first["words"]]
    assert (first["type"], trained.report["leaks"]) == ("text", [])
    assert words[0] in "chest pain shortness of breath general weakness"
    assert words[-1] in "sore throat rash sprained ankle"


def test_unknown_words_and_blanks_are_never_low(model):
    mild = "sore throat, rash"
    found, codes = bands(
        model, mild, "Sore thraot, rash", f"{mild}, stridor", f"{mild}, not breathing"
    )
    assert found == ["low", "low", "moderate", "moderate"]
    assert codes[2] == ["not_low"]
    found, codes = bands(model, "rash, unresponsive cyanosed", "Halsschmerzen", None, "", "?!")
    assert "low" not in found
    assert "unknown_words" in codes[0]
    long = f"{mild}, " * 520
    assert bands(model, long)[0] == ["low"]
    assert bands(model, f"{long} stridor")[0] != ["low"]


def test_a_blank_is_not_low_even_where_the_words_hardly_matter():
    frame = simulate().with_columns(admitted=(pl.col("age") > 70).cast(int))
    model = train(frame).model
    assert bands(model, "rash", None, "stridor")[0][0] == "low"
    assert "low" not in bands(model, None, "stridor")[0]


def test_where_every_note_holds_a_name_one_unknown_word_is_usual():
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("bdgjkmqvwxyz"), 8)) for _ in range(1200)]
    model = train(simulate().with_columns(pl.col("complaint") + ", " + pl.Series(names))).model
    found, _ = bands(model, "sore throat, rash, Qux", "sore throat, rash, Qux, stridor")
    assert found == ["low", "moderate"]


def test_a_name_that_nine_patients_had_is_not_kept_and_moves_no_score(trained, model):
    kept = json.dumps([flatten(model)[0], flatten(trained.validation)[0], trained.report]).lower()
    assert "throat" in kept
    assert not any(part in kept for part in ("zbi", "gniew", "icz"))
    named, plain = scores(model, f"cough, {NAME}", "cough")
    assert named == plain


@pytest.mark.parametrize("how", ["group", "patient_id", "copies"])
def test_words_are_counted_by_patient(how):
    frame = simulate(400).with_columns(who=pl.int_range(pl.len()) // 4, pulse=np.arange(400) / 7)
    frame, fields = adding(frame, NAME, pl.col("who") < 9), {"group_column": "who"}
    if how == "patient_id":
        frame, fields = frame.rename({"who": how}), {}
    elif how == "copies":
        frame, fields = pl.concat([frame[32:]] * 3), {"inputs": ("age", "pulse", "complaint")}
    assert "zbi" not in repr(build_cohort(stored(frame), spec(**fields)).inputs[-1].vocabulary)


def test_sites_are_no_patients():
    frame = simulate(400).with_columns(site=pl.int_range(pl.len()) % 5)
    with refused("no_common_words", "5 patients or groups"):
        build_cohort(stored(frame), spec(group_column="site"))
    built = build_cohort(stored(frame.rename({"visit": "patient_id"})), spec(group_column="site"))
    assert "fever" in built.inputs[1].vocabulary.words


def test_patients_with_one_complaint_are_no_copies():
    frame = simulate(600).select("complaint", "admitted")
    assert build_cohort(stored(frame), spec(inputs=("complaint",))).cohort.groups is None


@pytest.mark.parametrize("method", ["auto", "net"])
def test_noise_is_reported_as_noise(method):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnop"), 6)) for _ in range(600)]
    frame = pl.DataFrame(
        {
            "complaint": [" ".join(random.choice(words, 12)) for _ in range(1500)],
            "admitted": random.integers(2, size=1500),
        }
    )
    trained = train(frame, inputs=("complaint",), method=method)
    assert abs(trained.report["auroc"]["estimate"] - 0.5) < 0.04
    assert not trained.report["leaks"]
    assert auroc_on(trained.model, frame) < 0.8  # nor can its training rows' outcomes be read back


def test_rows_beyond_what_one_regression_affords_are_scored_by_it(monkeypatch):
    monkeypatch.setattr("core.ranking.auto.words.MOST_TERMS", 8000)
    frame = simulate(800).with_columns(patient_id=pl.int_range(pl.len()) // 2)
    trained, unseen = train(frame), simulate(2000, seed=1)
    assert auroc_on(trained.model, unseen) > 0.85
    assert abs(trained.report["auroc"]["estimate"] - auroc_on(trained.model, unseen)) < 0.04


@pytest.mark.parametrize("one_in", [3, 12])
def test_a_word_that_gives_the_outcome_away_is_a_leak(one_in):
    frame = adding(simulate(), "admitted", pl.col("admitted").eq(1) & (pl.col("age") % one_in == 0))
    (leak,) = train(frame, method="rankprop", options={"epochs": 3}).report["leaks"]
    assert (leak["code"], leak["column"]) == ("telling_word", "complaint")
    assert "by “admitted”." in leak["message"]


def test_drift_notices_new_words_and_not_new_patients(model):
    def status(frame):
        found = CaseReader(model.inputs).from_table(stored(frame))
        counts = drift.Counter(model).count(found, model.assess(found)).counts
        return {item["column"]: item for item in drift.compare(model, [counts])["inputs"]}[
            "complaint"
        ]

    later = simulate(600, seed=2)
    assert status(later)["status"] == "stable"
    changed = status(adding(later, "anosmia", pl.col("age") % 5 == 0))
    assert changed["status"] == "drifted"
    assert "vocabulary" in changed["message"]
    assert "anosmia" not in json.dumps(changed)


@pytest.mark.parametrize("method", ["rankprop", "net", "kernel"])
def test_every_method_reads_words(method):
    options = {"steps": 5} if method == "kernel" else {"epochs": 25}
    trained = train(simulate(600), method=method, options=options)
    assert auroc_on(trained.model, simulate(600, seed=1)) > 0.82  # Age alone gives 0.6.
    assert list(trained.report["method"]["summary"].get("input_weights", "ab")) in (
        ["a", "b"],
        ["age", "complaint"],
    )


@pytest.mark.parametrize(
    ("findings", "denial", "comma"),
    [
        (["胸痛", "呼吸困难", "全身乏力", "发热", "头痛", "咳嗽", "咽痛", "皮疹"], "无{}", "、"),
        (["I50.9", "J96.01", "A41.9", "R50.9", "R51", "R05", "J02.9", "R21"], "no {}", "; "),
        (["428.0", "518.81", "038.9", "780.60", "784.0", "786.2", "462", "782.1"], "no {}", ","),
    ],
)
def test_other_scripts_and_lists_of_codes(findings, denial, comma):
    effects = dict(zip(findings, [2.6, 2.2, 1.8, 0.8, 0, -0.3, -1.5, -1.5], strict=True))
    past, new = (simulate(600, seed, effects, denial, comma) for seed in (0, 1))
    assert auroc_on(train(past).model, new) > 0.82


def test_a_representation_and_a_transfer_read_words():
    def labelled(seed):
        text = pl.col("complaint")
        chest = text.str.contains("chest") & ~text.str.contains("no chest")
        return simulate(500, seed).with_columns(chest=chest.cast(int))

    labels = (LabelSpec("chest"), LabelSpec("admitted"))
    job = LdrSpec(
        inputs=("complaint", "age"),
        texts=("complaint",),
        labels=labels,
        method="linear",
        dimensions=2,
    )
    base = train_ldr_model(stored(labelled(0)), job, Progress()).model
    assert base.classify(cases(base, "Chest pain.", "rash")).predictions[0].predicted == ["1", "0"]
    moved = train_transfer_model(
        stored(labelled(1)), TransferSpec(label="admitted"), base, Progress()
    )
    assert auroc_on(moved.model.risk, labelled(2)) > 0.8


def test_two_texts_beside_timed_readings():
    past, readings = stays.simulate(400)
    told = [
        "collapse" if died and k % 2 else "routine review" for k, died in enumerate(past["died"])
    ]
    past = past.with_columns(note=pl.Series(told), codes=pl.lit("I10; E11"))
    fields = {"inputs": ("note", "age", "codes"), "texts": ("codes", "note")}
    trained = stays.train(stays.linked(past, readings), **fields)
    model, case = trained.model, stays.as_cases(past.head(1), readings)[0]
    both = CaseReader(model.inputs).from_records(
        [case | {"note": t} for t in ("collapse", "routine review x")]
    )
    found = model.assess(both, explain=True)
    assert found.score[0] > found.score[1] + 1
    assert both.doubted[1, 0]
    assert found.explanations[0].reasons[0].text == "“collapse”"
    assert trained.report["timeline"]["latest_alone"]["auroc"]["estimate"] > 0.7


def test_every_horizon_reads_words():
    def followed(seed):
        frame, random = simulate(800, seed), np.random.default_rng(seed)
        days = np.where(frame["admitted"], random.uniform(1, 60, 800), random.uniform(20, 200, 800))
        return frame.with_columns(days=days)

    model = train(followed(0), follow_up=FollowUp("days", "days", (30.0, 90.0))).model
    found = model.assess(cases(model, "chest pain", "no chest pain, rash"))
    assert found.probability[0] > 3 * found.probability[1]
    assert found.later_probabilities[0, 0] > max(
        found.probability[0], 3 * found.later_probabilities[0, 1]
    )


def test_a_long_note_is_refused_at_the_limit(model):
    note = "secret " * 150_000
    with refused("bad_quotes", "Line 9", "limit of 131,072"):
        stored(adding(simulate(200), note, pl.col("visit") == "v7"))
    with refused("text_too_long", "Row 8, column 'complaint'", "limit is 10,000"):
        build_cohort(stored(adding(simulate(200), note[:10_000], pl.col("visit") == "v7")), spec())
    with refused("invalid_value", "Case 1", "limit is 10,000"):
        cases(model, "x" * 10_000, note)
    records = [{"age": 40, "complaint": text} for text in (note, ["rash"], "rash")]
    flagged = CaseReader(model.inputs).from_records(records, CaseOptions(invalid="flag"))
    assert flagged.invalid.tolist() == [True, True, False]
    assert "secret" not in str(flagged.warnings)


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"texts": ()}, "text_column", "`texts`"),
        ({"inputs": ("age",)}, "invalid_texts", "not among the `inputs`"),
        ({"texts": ("complain",)}, "unknown_column", "complaint"),
        ({"categorical": ("complaint",)}, "invalid_texts", "`categorical`"),
        ({"subgroups": ("complaint",)}, "invalid_texts", "`subgroups`"),
        ({"rules": (Rule("complaint", ("rash",)),)}, "invalid_rule", "names a text"),
        ({"inputs": ("visit",), "texts": ("visit",)}, "no_common_words", "'visit'"),
    ],
)
def test_a_job_that_misuses_a_text_is_told_why(fields, code, words):
    with refused(code, words):
        build_cohort(stored(simulate(150)), spec(**fields))
