import json
import math
from dataclasses import dataclass

import numpy as np
import pytest

from core.formats.state import flatten, restore, storable


@storable("test_box")
@dataclass(frozen=True)
class Box:
    content: object


def round_trip(value):
    tree, arrays = flatten(value)
    return restore(json.loads(json.dumps(tree, allow_nan=False)), arrays)


@pytest.mark.parametrize(
    "value",
    [
        None,
        (1, 0.1, "a", True, ()),
        math.inf,
        Box(Box((-math.inf,))),
        # Users name columns, so a key may look like one of the format's own.
        {"array": "a0", "type": "test_box", "fields": {"float": "nan"}},
    ],
)
def test_values_come_back_equal(value):
    assert round_trip(value) == value


def test_arrays_keep_their_type_and_values():
    strided = np.arange(12, dtype=np.float32).reshape(3, 4).T[::2]
    back = round_trip(Box(strided)).content
    assert back.dtype == np.float32
    assert np.array_equal(back, strided)


@pytest.mark.parametrize("value", [print, np.array([None]), {1: 2}, [1], object()])
def test_what_is_not_plain_data_is_refused(value):
    with pytest.raises(TypeError, match="cannot be stored"):
        flatten(Box(value))


def test_only_registered_classes_are_restored():
    with pytest.raises(KeyError):
        restore({"type": "subprocess.Popen", "fields": {"args": "true"}}, {})


def test_a_name_belongs_to_one_class():
    with pytest.raises(ValueError, match="already names Box"):
        storable("test_box")(dict)
