"""Columns of predictions as JSON records or as a flat table."""

from typing import Any

import polars as pl

from core.arrays import Json
from core.reading.json_text import write_json

Columns = dict[str, list[Any]]


def as_records(columns: Columns) -> list[Json]:
    # Filling copies takes half the time of building each record.
    blank = dict.fromkeys(columns)
    records = [blank.copy() for _ in columns["index"]]
    for name, cells in columns.items():
        for record, cell in zip(records, cells, strict=True):
            record[name] = cell
    return records


def as_frame(columns: Columns) -> pl.DataFrame:
    flat: Columns = {}
    for name, cells in columns.items():
        if name == "id":  # whatever the caller sent, so one column may mix numbers and text
            flat[name] = list(map(id_text, cells))
        elif name == "horizons":
            for place, horizon in enumerate(cells[0] if cells else ()):
                for part in ("score", "probability"):
                    flat[f"{part}.{horizon['at']}"] = [cell[place][part] for cell in cells]
        elif name in _AS_TEXT:
            flat[name] = [_AS_TEXT[name](cell) if cell else None for cell in cells]
        else:
            flat |= _spread(name, cells)
    return pl.DataFrame(flat, strict=False)


def id_text(id: object) -> str | None:
    """An id as text. A number, a list or an object is written as JSON."""
    if id is None or isinstance(id, str):
        return id
    text = str(id) if type(id) is int else write_json(id).decode()
    return None if text == "null" else text


def _spread(name: str, cells: list[Any]) -> Columns:
    """A column of lists or objects becomes a column for each of their parts."""
    example = next((cell for cell in cells if cell is not None), None)
    if isinstance(example, dict):
        parts: dict[str, Any] = {str(key): key for key in example}
    elif isinstance(example, list):
        parts = {"xy"[k] if name == "map" else str(k + 1): k for k in range(len(example))}
    else:
        return {name: cells}
    spread: Columns = {}
    for suffix, key in parts.items():
        spread |= _spread(f"{name}.{suffix}", [cell and cell[key] for cell in cells])
    return spread


_AS_TEXT: dict[str, Any] = {
    "missing": "; ".join,
    "rules": "; ".join,
    "warnings": lambda warnings: " ".join(warning.sentence for warning in warnings),
    "explanation": lambda explanation: "; ".join(
        f"{reason.label}: {reason.text} ({reason.contribution:+.3g} against {reason.compared_with})"
        for reason in explanation.reasons
    ),
}
