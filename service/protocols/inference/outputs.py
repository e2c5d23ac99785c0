"""The tensors that each action answers with."""

from typing import Any, Literal

from core.arrays import Json
from core.ldr.model import LdrModel
from core.reading.json_text import write_json
from schemas.scoring import Action
from service.models.types import Model, follow_up_of
from service.scoring.layout import id_text

Form = Literal["number", "vector", "text", "json"]

# `rank` is a float, since an undetermined case has none and an integer has no NaN.
OUTPUTS: dict[Action, dict[str, Form]] = {
    "rank": {
        "score": "number",
        "percentile": "number",
        "probability": "number",
        "rank": "number",
        "band": "text",
        "missing": "json",
        "warnings": "json",
        "rules": "json",
        "id": "text",
    },
    "embed": {
        "coordinates": "vector",
        "map": "vector",
        "labels": "json",
        "warnings": "json",
        "id": "text",
    },
    "classify": {
        "label": "text",
        "probability": "number",
        "probabilities": "json",
        "warnings": "json",
        "id": "text",
    },
}


def offered(
    model: Model, action: Action, explain: bool = False, neighbours: bool = False
) -> dict[str, Form]:
    if action == "embed":
        group: dict[str, Form] = {"group": "number"} if isinstance(model, LdrModel) else {}
        return OUTPUTS[action] | group | ({"neighbours": "json"} if neighbours else {})
    optional = {"horizons": follow_up_of(model), "explanation": explain} if action == "rank" else {}
    return OUTPUTS[action] | {name: "json" for name, applies in optional.items() if applies}


def describe(name: str, form: Form) -> Json:
    datatype = "FP64" if form in ("number", "vector") else "BYTES"
    return {"name": name, "datatype": datatype, "shape": [-1, -1] if form == "vector" else [-1]}


def tensor(name: str, form: Form, cells: list[Any], is_column: bool) -> Json:
    """`is_column` gives the shape [N, 1], to a caller who sent it."""
    shape = [len(cells), 1] if is_column else [len(cells)]
    if form == "vector":
        width = max((len(cell) for cell in cells if cell), default=0)
        shape = [len(cells), width]
        cells = [number for cell in cells for number in cell or [None] * width]
    elif form == "json":
        cells = [write_json(cell).decode() for cell in cells]
    elif form == "text":
        cells = [id_text(cell) or "" for cell in cells]
    return describe(name, form) | {"shape": shape, "data": cells}
