import numpy as np
import pytest

from core.arrays import UNSEEN
from core.formats.state import flatten, restore
from core.inputs.description import code_table, describe_inputs
from core.tables.table import Exclusion
from tests.core.uploads import column, refused, upload

CSV = """patient,died,ward,age,seen,crp
a1,1.0,North,71,2024-01-31,<5
A1,0,north,45.5,2024-02-01,7
,1,South,,,12
,,,80,1970-01-02 12:00,30
"""


@pytest.fixture
def table():
    uploaded = upload(CSV)
    yield uploaded.table  # noqa: PT022  The file lasts as long as `uploaded` does.


def test_an_unknown_column_suggests_the_nearest(table):
    with refused("unknown_column", "Did you mean 'ward'?"):
        table.column("WARDS")


def test_labels_and_matches_agree_on_what_is_one_category(table):
    assert table.labels("died").to_list() == ["1", "0", "1", None]
    assert table.labels("age").to_list() == ["71", "45.5", None, "80"]
    assert table.take(np.array([1])).labels("ward").to_list() == ["North"]
    for one in (1, 1.0, "1", " 1.0"):
        assert table.matches("died", [one]).tolist() == [True, False, True, False]
    assert table.matches("ward", ["NORTH", 3]).tolist() == [True, True, False, False]
    assert table.matches("seen", ["2024-02-01"]).tolist() == [False, True, False, False]
    assert not table.matches("ward", []).any()


def test_exclusions_keep_rows_whose_cell_is_missing(table):
    assert table.exclude([Exclusion("age", below=50, above=71)]).rows.tolist() == [0, 2]
    assert table.exclude([Exclusion("seen", below="2024-02-01")]).rows.tolist() == [1, 2]
    rules = [Exclusion("ward", ("south",)), Exclusion("age", (80,))]
    assert table.exclude(rules).rows.tolist() == [0, 1]
    with refused("not_ordered"):
        table.exclude([Exclusion("ward", below=1)])
    for bound in ("01/02/2024", 5):
        with refused("bad_bound"):
            table.exclude([Exclusion("seen", below=bound)])


def test_rows_with_no_group_are_not_one_group(table):
    assert table.groups("patient").tolist() == [0, 0, 1, 2]


def test_times_are_days(table):
    np.testing.assert_array_equal(table.times("seen"), [19753, 19754, np.nan, 1.5])


@pytest.mark.parametrize(
    "use",
    [
        lambda table: describe_inputs(table, ["crp"]),
        lambda table: describe_inputs(table, ["crp"], ["crp"]),
        lambda table: table.labels("crp"),
        lambda table: table.groups("crp"),
        lambda table: table.times("crp"),
        lambda table: table.exclude([Exclusion("crp", (7,))]),
    ],
)
def test_an_unsettled_column_cannot_be_used(table, use):
    with refused("unsettled_column", "'<5' (row 1)"):
        use(table)


def test_inputs_are_described_coded_and_stored(table):
    inputs = describe_inputs(table.take(np.array([0, 1, 3])), ["age", "ward", "died"], ["died"])
    age, ward, died = inputs
    assert (age.type, age.low, age.high, age.missing_share) == ("number", 45.5, 80, 0)
    assert (ward.categories, ward.missing_share, died.categories) == (("North",), 1 / 3, ("0", "1"))
    coded = code_table(inputs, table)
    expected = [[71, 0, 1], [45.5, 0, 0], [np.nan, UNSEEN, 1], [80, np.nan, np.nan]]
    np.testing.assert_array_equal(coded.values, expected)
    assert coded.levels == (0, 1, 2)
    assert restore(*flatten((inputs, table.columns))) == (inputs, table.columns)


def test_an_identifier_is_an_input_only_on_request():
    result = column(*[f"{number:04}" for number in range(100)])
    with refused("text_column", "`categorical`"):
        describe_inputs(result.table, ["x"])
    assert len(describe_inputs(result.table, ["x"], ["x"])[0].categories) == 100


def test_an_empty_column_can_be_an_input():
    result = column("", "NA")
    for categorical in ([], ["x"]):
        inputs = describe_inputs(result.table, ["x"], categorical)
        assert np.isnan(code_table(inputs, result.table).values).all()
