"""Fitted objects as plain data: a JSON tree and named arrays. Loading runs no stored code."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.formats.migration import Record
from core.formats.migrations import FORMAT, migrations_from

Arrays = dict[str, NDArray[Any]]
Storable = TypeVar("Storable", bound=type)

_classes: dict[str, type] = {}
_names: dict[type, str] = {}


def storable(name: str) -> Callable[[Storable], Storable]:
    """Let a dataclass be saved. `name` and the fields' names are part of the format."""

    def register(cls: Storable) -> Storable:
        if name in _classes:
            raise ValueError(f"{name!r} already names {_classes[name].__qualname__}")
        _classes[name] = cls
        _names[cls] = name
        return cls

    return register


def flatten(root: object) -> tuple[Any, Arrays]:
    """Split storables, tuples, dicts, scalars and numeric arrays into strict JSON and arrays."""
    arrays: Arrays = {}

    def visit(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            key = f"a{len(arrays)}"
            arrays[key] = value
            return {"array": key}
        if isinstance(value, tuple):
            return [visit(item) for item in value]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: visit(item) for key, item in value.items()}}
        if type(value) in _names:
            names = [field.name for field in dataclasses.fields(value) if field.init]
            fields = {name: visit(getattr(value, name)) for name in names}
            return {"type": _names[type(value)], "fields": fields}
        raise TypeError(f"{type(value).__qualname__} cannot be stored")

    return {"format": FORMAT, "tree": visit(root)}, arrays


def restore(stored: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The inverse of `flatten`, as of any release. The storables' modules must be imported."""
    version, tree = _version_and_tree(stored)
    migrations = migrations_from(version)
    root = _records(tree, arrays)
    for migration in migrations:
        migration.apply(root)
    return _objects(root)


def format_of(stored: Any) -> int:
    return _version_and_tree(stored)[0]


def storables() -> Mapping[str, type]:
    return _classes


def _version_and_tree(stored: Any) -> tuple[int, Any]:
    match stored:
        case {"format": version, "tree": tree}:
            return version, tree
        case _:  # Format 1 stored the bare tree.
            return 1, stored


def _records(tree: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    match tree:
        case list():
            return tuple(_records(item, arrays) for item in tree)
        case {"float": text}:
            return float(text)
        case {"array": key}:
            return arrays[key]
        case {"dict": items}:
            return {key: _records(item, arrays) for key, item in items.items()}
        case {"type": name, "fields": fields}:
            return Record(name, _records({"dict": fields}, arrays))
        case _:
            return tree


def _objects(value: Any) -> Any:
    match value:
        case tuple():
            return tuple(map(_objects, value))
        case dict():
            return {key: _objects(item) for key, item in value.items()}
        case Record():
            return _classes[value.type](**_objects(value.fields))
        case _:
            return value
