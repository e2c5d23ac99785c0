import numpy as np
import pytest

from core.tables.sketch import RowSketch
from core.transfer.report import extractor_overlap


def patients(rows, seed):
    random = np.random.default_rng(seed)
    values = random.integers(-3, 100, size=(rows, 6)).astype(float)
    return np.where(random.random(values.shape) < 0.1, np.nan, values)


def overlap(sketch, values):
    return extractor_overlap(values, sketch.passes(values), sketch.chance)


def test_every_training_row_passes_and_so_do_half_of_all_strangers():
    known = patients(5000, 0)
    sketch = RowSketch.of(known)
    assert sketch.passes(known[::-1] * (1 + 1e-13)).all()
    assert sketch.passes(patients(5000, 1)).mean() == pytest.approx(0.5, abs=0.03)
    assert len(sketch.bits) < 1.5 * len(known)


@pytest.mark.parametrize("share", [0.0, 0.2, 0.6, 1.0])
def test_the_share_of_shared_rows_is_estimated(share):
    known, count = patients(3000, 0), int(2000 * share)
    found = overlap(RowSketch.of(known), np.vstack([known[:count], patients(2000 - count, 1)]))
    assert found["found"] == (share > 0)
    assert found["share"]["low"] <= share <= found["share"]["high"] < share + 0.1


def test_false_alarms_are_rare_even_where_rows_repeat():
    alarms = [
        overlap(RowSketch.of(patients(60, seed)), patients(40, 1000 + seed).repeat(10, 0))["found"]
        for seed in range(300)
    ]
    assert sum(alarms) <= 2
