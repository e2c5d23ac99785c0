"""From an inference request to cases, and from their answers to an inference response."""

from collections import Counter
from typing import Any

import orjson

from core.errors import InputError, LimitError
from core.tables.cells import quote
from core.tables.json_text import parse_json, write_json
from core.tables.options import Limits
from schemas.hospital.inference import InferenceParameters, InferenceRequest, RequestedOutput
from service.hospital.inference import outputs
from service.hospital.inference.tensors import pack, read_column
from service.hospital.record.bundles import parse
from service.processes.protocol import Message
from service.storage.stores import Stores

HEADER_LENGTH = "Inference-Header-Content-Length"
# A byte of a binary tensor becomes a named cell, so a small request could make a vast one.
GROWTH = 4


def read_tensors(stores: Stores, message: Message) -> Message:
    """The cases as JSON, with what the request asks of the reply."""
    request, binary = _split(message.payload, message.fields["header_length"], stores.limits)
    options = request.parameters or InferenceParameters()
    action = options.action or message.fields["action"]
    offered = outputs.offered(action, options.explain)
    binary_by_output = {}
    for output in request.outputs or [RequestedOutput(name=name) for name in offered]:
        if output.name not in offered:
            raise InputError(
                "unknown_output",
                f"{quote(output.name)} is not an output of `{action}`, which has"
                f" {', '.join(offered)}. The parameters `action` and `explain` give others.",
            )
        wish = output.parameters.binary_data if output.parameters else None
        binary_by_output[output.name] = options.binary_data_output if wish is None else wish
    columns = _columns(request, binary, stores.limits)
    rows = zip(*columns.values(), strict=True)
    cases = write_json([dict(zip(columns, row, strict=True)) for row in rows])
    fields = {
        "id": request.id,
        "action": action,
        "options": options.model_dump(exclude={"action", "binary_data_output"}),
        "outputs": binary_by_output,
        "is_column": len(request.inputs[0].shape) == 2,
    }
    return Message(fields, cases)


def write_tensors(_stores: Stores, message: Message) -> Message:
    asked, answer = message.fields, parse_json(message.payload, Limits())
    forms = outputs.offered(asked["action"], asked["options"]["explain"])
    tensors, binary = [], []
    for name, is_binary in asked["outputs"].items():
        tensor = outputs.tensor(name, forms[name], answer["cases"], asked["is_column"])
        if is_binary:
            binary.append(pack(tensor["datatype"], tensor.pop("data")))
            tensor["parameters"] = {"binary_data_size": len(binary[-1])}
        tensors.append(tensor)
    header = orjson.dumps(
        {
            "model_name": answer["model"]["name"],
            "model_version": str(answer["model"]["version"]),
            "id": asked["id"] or answer["audit"]["id"],
            "parameters": {"audit_id": answer["audit"]["id"], "audit_at": answer["audit"]["at"]},
            "outputs": tensors,
        }
    )
    return Message({"header_length": len(header) if binary else None}, b"".join([header, *binary]))


def _split(body: bytes, length: str | None, limits: Limits) -> tuple[InferenceRequest, memoryview]:
    length = length or str(len(body))
    if not (length.isdecimal() and len(length) < 20 and int(length) <= len(body)):
        raise InputError("invalid_request", f"{HEADER_LENGTH} must be a size within the body.")
    header = body[: int(length)]
    try:
        fields = parse_json(header, limits)
    except InputError as error:
        if error.code == "invalid_json":
            hint = f"Where bytes follow the JSON, {HEADER_LENGTH} must be its length."
            raise InputError(error.code, f"{error.detail} {hint}") from None
        raise
    return parse(InferenceRequest, fields, "body"), memoryview(body)[len(header) :]


def _columns(request: InferenceRequest, binary: memoryview, limits: Limits) -> dict[str, list[Any]]:
    names = Counter(tensor.name for tensor in request.inputs)
    if (name := max(names, key=names.__getitem__)) and names[name] > 1:
        raise InputError("invalid_tensor", f"More than one tensor is named {quote(name)}.")
    counts = {tensor.shape[0] for tensor in request.inputs if tensor.shape}
    if len(counts) > 1:
        raise InputError(
            "invalid_tensor",
            f"Every tensor needs one element for each case, but one has {min(counts)} and another"
            f" {max(counts)}.",
        )
    count, case_bytes = max(counts, default=0), sum(len(name) + 8 for name in names)
    if count > limits.cases or count * case_bytes > GROWTH * limits.request_bytes:
        most = min(limits.cases, GROWTH * limits.request_bytes // case_bytes)
        raise LimitError("too_many_cases", f"A request may hold {most:,} such cases. Split it.")
    columns, start = {}, 0
    for tensor in request.inputs:
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        raw = None if size is None else bytes(binary[start : start + size])
        start += size or 0
        columns[tensor.name] = read_column(tensor, raw, limits)
    if start != len(binary):
        raise InputError(
            "invalid_tensor", f"{len(binary)} bytes follow the JSON, and the tensors claim {start}."
        )
    return columns
