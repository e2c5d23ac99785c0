"""The Open Inference Protocol. Clients add parameters of their own, which are ignored."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from schemas.common import ColumnName, Text
from schemas.scoring import Action

Datatype = Literal[
    "BOOL",
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FP16",
    "FP32",
    "FP64",
    "BYTES",
]
Size = Annotated[int, Field(ge=0)]


class InputParameters(BaseModel):
    binary_data_size: Size | None = None
    content_type: Literal["np", "str", "datetime", "pd_json"] | None = None
    """MLServer's word for how the elements are written."""


class InputTensor(BaseModel):
    name: ColumnName
    shape: list[Size]
    datatype: Datatype
    parameters: InputParameters | None = None
    data: list[Any] | None = None


class OutputParameters(BaseModel):
    binary_data: bool | None = None


class RequestedOutput(BaseModel):
    name: Text
    parameters: OutputParameters | None = None


class InferenceParameters(BaseModel):
    action: Action | None = None
    """By default, what the model is for."""
    id_column: ColumnName | None = None
    absent: Literal["refuse", "missing"] = "refuse"
    invalid: Literal["refuse", "flag"] = "refuse"
    explain: bool = False
    neighbours: bool = False
    monitor: bool = True
    binary_data_output: bool = False


class InferenceRequest(BaseModel):
    id: Text | None = None
    parameters: InferenceParameters | None = None
    inputs: list[InputTensor] = Field(min_length=1)
    outputs: list[RequestedOutput] | None = Field(default=None, max_length=100)
