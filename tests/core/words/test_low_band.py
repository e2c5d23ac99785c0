"""Mild words do not make a grave one low."""

import numpy as np
import polars as pl
import pytest

from core.risk.bands import LOW
from tests.core.words.visits import cases, train

MILD = "rash, ankle sprain, toothache, ear pain, insect bite, suture removal, blood test, vomiting"
WORDS = ("seizure", "vomiting blood"), MILD.split(", ")
CODES = ("428.0", "038.9"), ["E885.9", "845.00", "V58.32", "462", "V68", "692.9", "525.9", "910.4"]


def model_of(grave, mild, count=700):
    """Each simulated patient has one complaint, so nothing shows how several add up."""
    random = np.random.default_rng(0)
    is_grave = random.random(count) < 0.25
    visits = {
        "age": random.integers(20, 90, count),
        "complaint": np.where(is_grave, random.choice(grave, count), random.choice(mild, count)),
        "admitted": (random.random(count) < np.where(is_grave, 0.6, 0.02)).astype(int),
    }
    return train(pl.DataFrame(visits)).model


@pytest.mark.parametrize(("grave", "mild"), [WORDS, CODES])
def test_a_grave_or_unknown_finding_among_mild_ones_is_not_low(grave, mild):
    model, several = model_of(grave, mild), ", ".join(mild)
    unknown = "427.5" if mild[0][-1].isdigit() else "↓"
    sent = cases(model, several, *(f"{several}, {more}" for more in (*grave, unknown)))
    found = model.assess(sent)
    assert found.score[1:].max() <= model.bands.low_cut
    assert (found.band == LOW).tolist() == [True, False, False, False]
    assert f"“{grave[0]}”" in found.warnings[1][0].message
    assert np.isinf(model.vetting.guards(sent).lifts).tolist() == [False, True, True, True]
