"""Inference requests as each client writes them."""

import json
import math

import numpy as np
import pytest

from core.cells.options import Limits
from core.errors import InputError
from schemas.hospital.inference import InferenceParameters
from service.protocols.inference.outputs import OUTPUTS
from service.protocols.inference.translation import read_cases, split_request, wanted_outputs


def tensor(datatype, data, shape=None, name="x", **parameters):
    fields = {"name": name, "datatype": datatype, "shape": shape or [len(data)], "data": data}
    return fields | {"parameters": parameters or None}


def binary(datatype, count, size):
    return tensor(datatype, None, [count], binary_data_size=size)


def read(*inputs, raw=b"", length=None, **fields):
    header = json.dumps({"inputs": inputs} | fields).encode()
    limits = Limits(cases=1000)
    request = split_request(header + raw, length or (str(len(header)) if raw else None), limits)
    wanted_outputs(request[0], InferenceParameters(), "rank", OUTPUTS["rank"])
    cases = read_cases(*request, limits)
    return [case["x"] for case in cases]


@pytest.mark.parametrize(
    ("sent", "cells"),
    [
        (tensor("FP64", [37.1, math.nan, None]), [37.1, None, None]),
        (tensor("FP64", [[1.5], [2.5]], [2, 1]), [1.5, 2.5]),
        (tensor("FP64", [1.5, 2.5], [2, 1]), [1.5, 2.5]),
        (tensor("FP32", [float(np.float32(37.1)), 37.123456789]), [37.1, 37.123456789]),
        (tensor("FP64", [math.inf]), ["inf"]),
        (tensor("BOOL", [True]), [True]),
        (tensor("BYTES", ['"male"', "null"], content_type="pd_json"), ["male", None]),
        (tensor("INT64", []), []),
        (tensor("INT64", [10**30]), [10**30]),
    ],
)
def test_json_tensors_become_the_cells_that_were_meant(sent, cells):
    assert read(sent) == cells


@pytest.mark.parametrize(
    ("datatype", "raw", "cells"),
    [
        ("FP64", np.array([37.1, np.nan], "<f8").tobytes(), [37.1, None]),
        ("FP32", np.array([37.1, -np.inf], "<f4").tobytes(), [37.1, "-inf"]),
        ("FP16", np.array([37.1, 2], "<f2").tobytes(), [37.1, 2]),
        ("INT16", np.array([-3, 300], "<i2").tobytes(), [-3, 300]),
        ("BOOL", b"\x01\x00", [True, False]),
        ("BYTES", b"\x03\0\0\0k\xc3\xa5\0\0\0\0", ["kå", ""]),
    ],
)
def test_binary_tensors_become_the_cells_that_were_meant(datatype, raw, cells):
    assert read(binary(datatype, 2, len(raw)), raw=raw) == cells


@pytest.mark.parametrize(
    ("inputs", "options", "fault"),
    [
        ([tensor("FP64", [1, 2, 3, 4], [2, 2])], {}, "one tensor for each column"),
        ([tensor("FP64", [1, 2], [3])], {}, "has 2 elements"),
        ([tensor("FP64", [1]), tensor("FP64", [1, 2], name="y")], {}, "one has 1 and another 2"),
        ([tensor("FP64", [1]), tensor("FP64", [2])], {}, "More than one tensor"),
        ([tensor("FP64", None, [1])], {}, "neither"),
        ([tensor("FP64", [], [10**18])], {}, "may hold 1,000"),
        ([tensor("BYTES", ["\ud800"])], {}, "hex escape"),
        ([tensor("BYTES", ["bWFsZQ=="], content_type="base64")], {}, "content_type"),
        ([tensor("COMPLEX", [1])], {}, "datatype"),
        ([binary("FP64", 2, 16)], {"raw": bytes(15)}, "has 15 bytes"),
        ([binary("FP64", 1, 8)], {"raw": bytes(9)}, "9 bytes follow"),
        ([binary("BYTES", 1, 5)], {"raw": b"\x09\0\0\0a"}, "do not add up"),
        ([binary("BYTES", 1, 5)], {"raw": b"\x01\0\0\0\xff"}, "not UTF-8"),
        ([tensor("FP64", [1])], {"length": "-1"}, "size within the body"),
        ([tensor("FP64", [1])], {"length": "5"}, "not JSON"),
        ([tensor("FP64", [1])], {"outputs": [{"name": "coordinates"}]}, "not an output of `rank`"),
    ],
)
def test_a_malformed_request_is_refused_with_its_fault(inputs, options, fault):
    with pytest.raises(InputError, match=fault):
        read(*inputs, **options)
