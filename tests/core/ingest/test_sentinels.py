"""Codes for "not measured", in simulated columns."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.cells.options import ColumnOptions
from core.cells.sentinels import find_sentinels
from core.inputs.cases import CaseReader
from core.inputs.description import code_table, describe_inputs
from core.tables.table import Exclusion
from tests.core.uploads import column, refused

RANDOM = np.random.default_rng(0)
SATURATION = RANDOM.integers(88, 101, 400).tolist()
AGE = RANDOM.integers(18, 96, 400).tolist()
GLUCOSE = RANDOM.lognormal(5, 0.45, 400).round().tolist()
EXCESS = RANDOM.normal(0, 4, 400).round(1).tolist()


@pytest.mark.parametrize(
    ("values", "codes", "found"),
    [
        (SATURATION, [999] * 17, [999]),
        (SATURATION, [999], [999]),
        (SATURATION, [999] * 900, [999]),
        (SATURATION, [999] * 17 + [880, 9800], [999]),
        (SATURATION, [999] * 9 + [998, 9999] + [-99] * 5, [-99, 998, 999, 9999]),
        (GLUCOSE, [999] * 12, [999]),
        (GLUCOSE, [-1] * 12, [-1]),
        (GLUCOSE, [-9] * 12 + [-8] * 4, [-9, -8]),
        (EXCESS, [-99] * 4 + [99.9] * 4, [-99, 99.9]),
        ([0, 1] * 50, [9] * 5, [9]),
        (list(range(60)) * 5, [99] * 9, [99]),
        (SATURATION, [], []),
        ([94, 95, 96, 97, 98, 99] * 30, [], []),
        ([90, 91, 92] * 30, [99] * 30, []),
        (AGE, [99] * 5, []),
        (GLUCOSE, [998], []),
        (list(range(10)) * 20, [], []),
        (list(range(-5, 5)) * 20, [], []),
        ([-1, 0, 1] * 20, [], []),
        ([-1, 1] * 20, [], []),
        (list(range(1, 1000)), [], []),
        ([999] * 20, [], []),
        ([], [], []),
    ],
)
def test_a_code_is_suspected_where_it_stands_apart(values, codes, found):
    assert list(find_sentinels(np.sort(np.array([*values, *codes], dtype=float)))) == found


def test_ordinary_columns_are_seldom_questioned():
    random, asked = np.random.default_rng(1), 0
    for _ in range(400):
        rows, scale = random.choice([30, 300, 3000]), 10 ** random.uniform(0, 3)
        for values in (
            random.normal(scale, scale / 4, rows),
            random.lognormal(np.log(scale), random.uniform(0.2, 1.5), rows),
            random.poisson(scale / 10, rows),
        ):
            asked += bool(find_sentinels(np.sort(values.round()).astype(float)))
    assert asked <= 2


def test_a_suspected_code_is_never_learnt_until_it_is_settled():
    cells = [*SATURATION, *["999", "999.0"] * 8]
    open_ = column(*cells)
    assert open_.question("x") in open_.notes
    assert all(word in open_.question("x") for word in ("999", "88 to 100", "`missing`", "`keep`"))
    with refused("unsettled_column", "999"):
        code_table(describe_inputs(open_.table, ["x"]), open_.table)
    with refused("unsettled_column", "999"):
        open_.table.exclude([Exclusion("x", above=95)])

    missing = column(*cells, columns={"x": ColumnOptions(missing=("999",))})
    reader = CaseReader(describe_inputs(missing.table, ["x"]))
    cases = reader.from_records([{"x": cell} for cell in (999, "999.0", 880, 98)])
    assert_array_equal(cases.values[:, 0], [np.nan, np.nan, 880, 98])
    assert cases.outside[:, 0].tolist() == [False, False, True, False]
    assert np.isnan(reader.from_table(open_.table).values[-16:]).all()

    real = column(*cells, columns={"x": ColumnOptions(keep=("999",))})
    assert (missing.question("x"), real.question("x")) == (None, None)
    assert code_table(describe_inputs(real.table, ["x"]), real.table).values[-1, 0] == 999


def test_a_job_that_takes_no_code_for_a_quantity_is_not_asked():
    table = column(*SATURATION, *[999] * 9).table
    ranged = describe_inputs(table, ["x"], plausible={"x": (50, 100)})
    assert np.isnan(code_table(ranged, table).values).sum() == 9
    kept = table.exclude([Exclusion("x", (999,))])
    assert code_table(describe_inputs(kept, ["x"]), kept).values.max() == 100
    categories = describe_inputs(table, ["x"], ["x"])
    assert categories[0].categories[int(code_table(categories, table).values[-1, 0])] == "999"
