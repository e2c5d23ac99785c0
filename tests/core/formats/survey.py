"""The format as the code now has it: stored fields, and the constants that stored objects use.

python -m tests.core.formats.survey    writes it down, unless that version has been released
"""

import dataclasses
import inspect
import json
import sys
from functools import cached_property
from pathlib import Path
from types import CodeType

import numpy as np

import core.ingest.earlier  # noqa: F401
import service.models.files  # noqa: F401  (these two import every storable)
from core.formats.migrations import FORMAT
from core.formats.state import storables

RELEASED = {1: "c674467760a2dc85"}


def written(version):
    return Path(__file__).with_name(f"format_{version}.json")


def survey():
    classes = {name: cls for name, cls in storables().items() if _is_ours(cls)}
    fields = {
        name: [field.name for field in dataclasses.fields(cls) if field.init]
        for name, cls in classes.items()
    }
    return json.loads(json.dumps({"fields": fields, "constants": _constants(classes.values())}))


def _constants(classes):
    """All that can be reached from an instance's methods. Class methods only fit new ones."""
    found, seen, waiting = {}, set(), list(classes)
    while waiting:
        item = waiting.pop()
        if item in seen:
            continue
        seen.add(item)
        if inspect.isclass(item):
            waiting += [f for base in item.__mro__ for f in _methods(base) if _is_ours(f)]
            continue
        for name in _names(item.__code__) & item.__globals__.keys():
            value = item.__globals__[name]
            if name.isupper() and (plain := _plain(value)) is not None:
                found.setdefault(name, set()).add(repr(plain))
            for part in value.values() if isinstance(value, dict) else [value]:
                part = _source(part)
                if (inspect.isfunction(part) or inspect.isclass(part)) and _is_ours(part):
                    waiting.append(part)
    return {name: sorted(values) for name, values in found.items()}


def _methods(cls):
    for member in vars(cls).values():
        if isinstance(member, property):
            yield member.fget
        elif isinstance(member, cached_property):
            yield member.func
        elif inspect.isfunction(member):
            yield member


def _source(value):
    """The Python function behind a compiled or cached one."""
    return inspect.unwrap(value) if callable(value) else value


def _names(code):
    inner = (_names(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _plain(value):
    """Numbers, and lists of names whose order may be a code. Messages and patterns give None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return float(f"{value:.12g}")
    if isinstance(value, list | tuple):
        return [item if isinstance(item, str) else _plain(item) for item in value]
    return value if isinstance(value, int) else None


def _is_ours(item):
    return item.__module__.startswith("core.")


if __name__ == "__main__":
    if FORMAT in RELEASED:
        sys.exit(f"Format {FORMAT} has been released. Add a migration to a new one first.")
    sections = (
        f'"{section}": {{\n'
        + ",\n".join(f' "{name}": {json.dumps(items[name])}' for name in sorted(items))
        + "\n}"
        for section, items in survey().items()
    )
    written(FORMAT).write_text("{" + ",\n".join(sections) + "}\n")
