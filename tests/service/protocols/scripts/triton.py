"""Ask a service about the cases on standard input, as a user of Triton's client would."""

import json
import sys

import numpy as np
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException

question = json.load(sys.stdin)
client = triton.InferenceServerClient(question["url"].removeprefix("http://"))
model, headers = question["model"], {"Authorization": f"Bearer {question['key']}"}


def infer(floats, **how):
    tensors = []
    for wanted in client.get_model_metadata(model, headers=headers)["inputs"]:
        cells = [case[wanted["name"]] for case in question["cases"]]
        is_text = wanted["datatype"] == "BYTES"
        array = np.array(cells, object if is_text else floats)
        datatype = triton.np_to_triton_dtype(array.dtype)
        tensor = triton.InferInput(wanted["name"], array.shape, datatype)
        tensors.append(tensor.set_data_from_numpy(array, **how))
    result = client.infer(model, tensors, headers=dict(headers))  # It writes into them.
    return {
        "probability": [None if np.isnan(p) else p for p in result.as_numpy("probability")],
        "band": [band.decode() for band in result.as_numpy("band")],
    }


def refusal():
    try:
        client.get_model_metadata("nowhere", headers=headers)
    except InferenceServerException as error:
        return error.message()


answer = {
    "healthy": [
        client.is_server_live(),
        client.is_server_ready(),
        client.is_model_ready(model, "1", headers=headers),
    ],
    "server": client.get_server_metadata(headers=headers)["name"],
    "defaults": infer(np.float64),
    "single": infer(np.float32),
    "json": infer(np.float32, binary_data=False),
    "refusal": refusal(),
}
print(json.dumps(answer))
