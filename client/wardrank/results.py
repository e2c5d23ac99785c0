"""A reply's cases as flat columns, under the names that the service's own CSV files have."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from wardrank.frames import Columns
from wardrank.replies import Json

# Of the columns that may have no value to show their type. Other numbers are floats.
_TYPES: dict[str, type] = {"rank": int, "index": int, "fold": int, "group": int}
_NUMBERS = ("score", "percentile", "probability", "probabilities", "coordinates", "map")
_ALWAYS = {
    "rank": ("rank", "score", "percentile", "probability", "band", "missing", "warnings", "rules"),
    "embed": ("map.x", "map.y", "warnings"),
    "classify": ("label", "probability", "warnings"),
}
# The warnings whose messages do not name their column.
_OF_VALUES = ("unseen_category", "outside_training", "invalid_value", "unknown_words")
_AS_TEXT: dict[str, Callable[[Any], str]] = {
    "missing": "; ".join,
    "rules": "; ".join,
    "warnings": lambda warnings: " ".join(map(_sentence, warnings)),
    "explanation": lambda explanation: "; ".join(
        "{label}: {text} ({contribution:+.3g} against {compared_with})".format(**reason)
        for reason in explanation["reasons"]
    ),
}


def flat_columns(records: Sequence[Json]) -> Columns:
    """A list or an object becomes a column for each of its parts, as in `coordinates.1`."""
    names = dict.fromkeys(name for record in records for name in record)
    return {
        column: cells
        for name in names
        for column, cells in _spread(name, [record.get(name) for record in records])
    }


def empty_columns(action: str, schema: Json) -> Columns:
    horizons = schema["follow_up"]["horizons"] if schema["follow_up"] and action == "rank" else ()
    times = (int(at) if at % 1 == 0 else at for at in horizons)
    later = (f"{part}.{at}" for at in times for part in ("score", "probability"))
    return {name: [] for name in (*_ALWAYS[action], *later, "model", "audit")}


def column_types(columns: Columns) -> dict[str, type]:
    types = {}
    for name, cells in columns.items():
        seen = set(map(type, cells)) - {type(None)}
        is_number = name.partition(".")[0] in _NUMBERS or float in seen
        types[name] = _TYPES.get(name) or (float if is_number else seen.pop() if seen else str)
    return types


def overall_ranks(columns: Columns) -> list[int | None]:
    """One more than the number of ranked cases that score higher, over all of a frame's parts."""
    scores = [rank and score for rank, score in zip(columns["rank"], columns["score"], strict=True)]
    rising = sorted(score for score in scores if score is not None)
    return [None if s is None else len(rising) + 1 - bisect_right(rising, s) for s in scores]


def _sentence(warning: Json) -> str:
    form = "{column}: {message}" if warning["code"] in _OF_VALUES else "{message}"
    return form.format(**warning)


def _spread(name: str, cells: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    example = next((cell for cell in cells if cell is not None), None)
    if name in _AS_TEXT:
        yield name, [_AS_TEXT[name](cell) if cell else "" for cell in cells]
    elif name == "horizons":
        for place, horizon in enumerate(example or ()):
            for part in filter(lambda part: part != "at", horizon):
                yield f"{part}.{horizon['at']}", [cell and cell[place][part] for cell in cells]
    elif isinstance(example, dict):
        for key in dict.fromkeys(key for cell in cells for key in cell or ()):
            yield from _spread(f"{name}.{key}", [cell.get(key) if cell else None for cell in cells])
    elif isinstance(example, list):
        for k in range(max(len(cell or ()) for cell in cells)):
            parts = [cell[k] if k < len(cell or ()) else None for cell in cells]
            yield from _spread(f"{name}.{'xy'[k] if name == 'map' else k + 1}", parts)
    else:
        yield name, cells
