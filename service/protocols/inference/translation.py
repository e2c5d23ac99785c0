"""From an inference request to cases, and from their answers to an inference response."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import orjson

from core.arrays import Json
from core.cells.options import Limits
from core.cells.text import quote
from core.errors import InputError, LimitError
from core.inputs.description import recipe_of
from core.reading.json_text import parse_json
from schemas.hospital.inference import InferenceParameters, InferenceRequest, RequestedOutput
from schemas.scoring import Action, ScoringQuery
from service.mappings.record.bundles import parse
from service.protocols.inference import outputs
from service.protocols.inference.inputs import decode_readings
from service.protocols.inference.tensors import pack, read_column
from service.scoring.session import ScoringSession

HEADER_LENGTH = "Inference-Header-Content-Length"
# Each byte of a binary tensor can become a named cell. Decoded cases may take up this many times
# the limit on a request's bytes.
GROWTH = 4


@dataclass(frozen=True)
class InferenceResponse:
    body: bytes
    header_length: int | None  # of its JSON, where bytes follow


def infer(
    session: ScoringSession, body: bytes, header_length: str | None, default_action: Action
) -> InferenceResponse:
    request, binary = split_request(body, header_length, session.limits)
    options = request.parameters or InferenceParameters()
    action = options.action or default_action
    forms = outputs.offered(session.loaded.model, action, options.explain, options.neighbours)
    wanted = wanted_outputs(request, options, action, forms)
    query = ScoringQuery(**options.model_dump(exclude={"action", "binary_data_output"}))
    records = read_cases(request, binary, session.limits)
    if recipe_of(session.loaded.model.inputs):
        decode_readings(records, session.limits)
    columns = session.score_records(action, records, query).columns

    is_column = len(request.inputs[0].shape) == 2
    tensors, packed = [], []
    for name, is_binary in wanted.items():
        tensor = outputs.tensor(name, forms[name], columns[name], is_column)
        if is_binary:
            packed.append(pack(tensor["datatype"], tensor.pop("data")))
            tensor["parameters"] = {"binary_data_size": len(packed[-1])}
        tensors.append(tensor)
    receipt = session.receipt
    header = orjson.dumps(
        {
            "model_name": receipt.model,
            "model_version": str(receipt.version),
            "id": request.id or receipt.audit_id,
            "parameters": {"audit_id": receipt.audit_id, "audit_at": receipt.audit_at},
            "outputs": tensors,
        }
    )
    return InferenceResponse(b"".join([header, *packed]), len(header) if packed else None)


def wanted_outputs(
    request: InferenceRequest,
    options: InferenceParameters,
    action: Action,
    offered: Collection[str],
) -> dict[str, bool]:
    """The outputs to send, each with whether it is wanted in binary."""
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
    return binary_by_output


def read_cases(request: InferenceRequest, binary: memoryview, limits: Limits) -> list[Json]:
    columns = _columns(request, binary, limits)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def split_request(
    body: bytes, length: str | None, limits: Limits
) -> tuple[InferenceRequest, memoryview]:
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
        cells = read_column(tensor, raw, limits)
        columns[tensor.name] = [cell if cell == cell else None for cell in cells]  # for NaN
    if start != len(binary):
        raise InputError(
            "invalid_tensor", f"{len(binary)} bytes follow the JSON, and the tensors claim {start}."
        )
    return columns
