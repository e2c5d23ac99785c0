"""The tensors that a model takes. Timed readings come as one JSON list for each case."""

from collections.abc import Sequence

from core.arrays import Json
from core.cells.options import Limits
from core.cells.text import name_key
from core.errors import InputError, LimitError
from core.inputs.description import split_inputs
from core.inputs.kinds.base import Input
from core.reading.json_text import parse_json, write_json
from core.timeline.records import FIELD
from service.protocols.inference.outputs import describe


def describe_inputs(inputs: Sequence[Input]) -> list[Json]:
    flat, series = split_inputs(inputs)
    tensors = {i.name: describe(i.name, "number" if i.type == "number" else "text") for i in flat}
    if series:
        decision, unit = series[0].recipe.decision, series[0].recipe.clock.unit
        times = f"a number of {unit}" if unit else "a time such as 2025-03-01T14:30:00Z"
        tensors[decision] = describe(decision, "number" if unit else "text") | {
            "parameters": {"description": f"The time of the decision, as {times}."}
        }
        # The protocol allows a parameter only a single value, so the names are a JSON text.
        tensors[FIELD] = describe(FIELD, "json") | {
            "parameters": {
                "description": (
                    'For each case, a JSON list of {"time": ..., "name": ..., "value": ...} in any'
                    f" order. Each time is {times}."
                ),
                "names": write_json([item.name for item in series]).decode(),
                "window_hours": max(item.window for item in series),
            }
        }
    return list(tensors.values())


def decode_readings(records: list[Json], limits: Limits) -> None:
    """What is no JSON is left as it is, for the scoring call to refuse or flag."""
    names = [name for record in records[:1] for name in record if name_key(name) == FIELD]
    for record in records:
        for name in names:
            record[name] = _decoded(record[name], limits)


def _decoded(cell: object, limits: Limits) -> object:
    if isinstance(cell, dict):  # A list of one reading looks like a row of the shape [N, 1].
        return [cell]
    if not isinstance(cell, str):
        return cell
    try:
        return parse_json(cell.encode(), limits) if cell else None
    except LimitError:
        raise
    except InputError:
        return cell
