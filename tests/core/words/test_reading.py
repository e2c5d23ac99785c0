"""From a text to words and terms."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from core.ranking.auto import ridge
from core.words import bags, negation
from core.words.fitting import fit_vocabulary
from core.words.negation import spelt
from tests.core.words.visits import simulate

PHRASES = {
    ("chest", "pain"),
    ("shortness", "of"),
    ("of", "breath"),
    ("呼吸", "吸困"),
    ("吸困", "困难"),
}


def vocabulary_of(texts, patients=None):
    patients = np.arange(len(texts)) if patients is None else np.array(patients)
    return fit_vocabulary([negation.split(text) for text in texts], patients)


@pytest.fixture(scope="module")
def reader():
    return vocabulary_of(simulate()["complaint"]).reader


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("General  WEAKNESS.", "general weakness"),
        ("Fièvre, ÜBELKEIT; ｃｏｕｇｈ", "fievre ubelkeit cough"),  # noqa: RUF001
        ("I50.9;e11, C-5 428.0,250.00", "i509 e11 c5 428.0 250.00"),
        ("BP↓, ↑HR 😵 38°", "bp ↓ ↑ hr 😵 38"),
        ("no longer responsive, not fully alert", "¬responsive ¬alert"),
        ("87YOF fell", "87 yof fell"),
        ("सीने में दर्द", "सीने में दर्द"),
        ("胸痛三天", "胸痛 痛三 三天"),
        ("ปวดหัว", "ปว วด ดหั หัว"),
        ("no chest pain", "¬chest ¬pain"),
        ("Denies any shortness of breath", "¬shortness ¬of ¬breath"),
        ("no history of chest pain or fever", "¬chest ¬pain ¬fever"),
        ("negative for fever", "¬fever"),
        ("chest pain -ve, cough", "¬chest ¬pain cough"),
        ("fever (-) ", "¬fever"),
        ("fever: no chest pain: yes", "fever no chest pain yes"),
        ("Fever? No. Cough: no", "¬fever ¬cough"),
        ("chest pain denies: fever", "chest pain denies fever"),
        ("chest pain neg. troponin", "chest pain neg troponin"),
        ("troponin neg.", "¬troponin"),
        ("review: no fever", "review ¬fever"),
        ("pas de fièvre, kein Husten", "¬fievre ¬husten"),
        ("ateş yok", "¬ates"),
        ("无呼吸困难", "¬呼吸 ¬吸困 ¬困难"),
        ("発熱なし胸痛", "¬発熱 胸痛"),
        # What follows a denied finding stands.
        ("no fever, chest pain", "¬fever chest pain"),
        ("no fever chest pain", "¬fever chest pain"),
        ("no fever and chest pain", "¬fever and chest pain"),
        ("no fever but stridor", "¬fever but stridor"),
        ("no chest pain shortness of breath", "¬chest ¬pain shortness of breath"),
        ("no - chest pain", "no chest pain"),
        ("无发热胸痛", "¬发热 热胸 胸痛"),
        ("fever no cough yes", "fever no cough yes"),
        ("covid negative chest pain", "covid negative chest pain"),
        ("chest pain not relieved", "chest pain ¬relieved"),
    ],
)
def test_a_text_is_read_as_these_words(text, words):
    assert negation.marked(negation.split(text), PHRASES) == words.split()


def test_any_jumble_of_cues_and_marks_is_read(reader):
    random = np.random.default_rng(0)
    parts = ["no", "or", "of", "any", "sign", "-ve", "for", "yok", ":", ",", "yes", "无", "fever"]
    parts += ["chest", "pain", "\u0301", "\x00", "\ud800", "¬", "'", "x" * 50, "٣", "ั", "²"]
    for _ in range(3000):
        text = random.choice([" ", ""]).join(random.choice(parts, random.integers(1, 7)))
        words = reader.read(text)
        assert all(spelt(word.written).strip() for word in words), ascii(text)
        assert reader.bag(words) >= 0


def test_phrases_are_learnt_with_or_without_commas():
    for comma in (", ", " "):
        phrases = set(vocabulary_of(simulate(comma=comma)["complaint"]).phrases)
        assert {("chest", "pain"), ("shortness", "of"), ("of", "breath")} <= phrases
        assert not {first for first, _ in phrases} & {"fever", "pain", "cough", "rash", "breath"}


@pytest.mark.parametrize(
    ("written", "known", "is_sure"),
    [
        ("weaknes", "weakness", True),
        ("waekness", "weakness", True),
        ("feverr", "fever", True),
        ("pian", "pain", True),
        ("weakmess", "weakness", False),
        ("crash", None, False),
        ("rashy", "rash", False),
        ("gen", "general", False),
        ("afever", None, False),
        ("rush", None, False),
    ],
)
def test_slips_and_abbreviations(reader, written, known, is_sure):
    word = reader.word(written)
    assert (word.known, word.is_sure) == (known, is_sure)


def test_nothing_is_kept_of_a_word_that_nine_patients_had():
    common, name = ["chest pain"] * 30, "kowalczyk"
    for texts, patients in [
        ([name] * 9, range(9)),
        ([name] * 40, [k % 9 for k in range(40)]),
        ([name] * 9 + [f"{name}a"] * 9, range(18)),  # whose pieces 18 had
    ]:
        found = vocabulary_of([*common, *texts], [*range(100, 130), *patients])
        assert "kow" not in repr(found)
        assert "zyk" not in repr(found)
    assert name in vocabulary_of([name] * 10).words


def test_bags_match_a_dense_matrix():
    random = np.random.default_rng(0)
    had, weights = random.random((40, 157)) < 0.3, random.random(157) + 1
    had[0], had[1] = False, True
    packed = bags.pack([sum(map(bags.bit, row.nonzero()[0].tolist())) for row in had], 157)
    dense = had * weights
    dense[1:] /= np.linalg.norm(dense[1:], axis=1, keepdims=True) ** bags.DAMPING
    axes = random.normal(size=(157, 3)).astype(np.float32)
    np.testing.assert_allclose(bags.matrix(packed, weights).toarray(), dense, rtol=1e-6)
    np.testing.assert_allclose(bags.project(packed, weights, axes), dense @ axes, atol=1e-9)


def test_each_ridge_regression_is_scikit_learns_on_its_own_rows():
    random = np.random.default_rng(0)
    dense = (random.random((400, 60)) < 0.1) * random.random((400, 60))
    outcome = random.random(400) < 1 / (1 + np.exp(-dense @ random.normal(size=60)))
    taken = random.random((400, ridge.SETS)) < 0.8
    fitted = ridge.fit_ridge(
        ridge.Sparse(csr_array(dense)),
        0.0,
        outcome[:, None].astype(np.float32),
        taken.astype(np.float32),
        np.full((60, ridge.SETS), 0.7, np.float32),
    )
    for rows, coefficients in zip(taken.T, fitted.T, strict=True):
        peer = LogisticRegression(C=0.7, fit_intercept=False, tol=1e-8)
        np.testing.assert_allclose(
            coefficients, peer.fit(dense[rows], outcome[rows]).coef_[0], atol=0.01
        )
