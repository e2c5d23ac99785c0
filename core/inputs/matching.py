"""Which of a request's columns is which of a model's."""

from collections.abc import Iterable, Sequence

from core.cells.columns import nearest
from core.cells.text import name_key, quote, quote_some
from core.errors import InputError
from core.inputs.kinds.base import Input

Index = dict[str, list[str]]  # a request's column names, by their `name_key`


class Matcher:
    def __init__(self, inputs: Sequence[Input]) -> None:
        self._inputs = inputs
        self._keys = [name_key(item.name) for item in inputs]
        self.keys = frozenset(self._keys)
        self._known = {item.name: key for item, key in zip(inputs, self._keys, strict=True)}

    def index(self, names: Iterable[str], written: Iterable[str] | None = None) -> Index:
        """The names by their keys. A repeated one is also listed under what was `written`."""
        index: Index = {}
        for name in names:
            index.setdefault(self._known.get(name) or name_key(name), []).append(name)
        for name, original in zip(names, written or (), strict=False):
            if (key := name_key(original)) and key != name_key(name):
                index.setdefault(key, []).append(name)
        return index

    def inputs(self, index: Index, whose: str, allow_absent: bool) -> list[str | None]:
        """The column that holds each input, or None."""
        found: list[str | None] = []
        for item, key in zip(self._inputs, self._keys, strict=True):
            names = index.get(key)
            if names is None:
                found.append(None)
            elif len(names) == 1 and not item.spelling.repeated:
                found.append(names[0])
            elif item.spelling.repeated and item.name in names:
                found.append(item.name)
            elif len(names) == 1:  # `T` cannot stand in for `t` where training had both
                found.append(None)
            else:
                raise InputError(
                    "repeated_column",
                    f"{whose} has more than one column for the input {quote(item.name)}. Keep one.",
                )
        if not allow_absent and None in found:
            raise self._absent(found, index, whose)
        return found

    def _absent(self, found: list[str | None], index: Index, whose: str) -> InputError:
        absent = [item.name for item, name in zip(self._inputs, found, strict=True) if name is None]
        spare = [name for names in index.values() for name in names if name not in found]
        near = nearest(absent[0], spare[:1000])
        hint = f" Is {quote(near)} meant to be {quote(absent[0])}?" if near else ""
        return InputError(
            "absent_input",
            f"{whose} lacks the input{'s' * (len(absent) > 1)} {quote_some(absent, 10)}.{hint} "
            "Send null or an empty cell for what was not measured, or set absent=missing.",
        )


def find(name: str, index: Index) -> str | None:
    names = index.get(name_key(name), ())
    return name if name in names else next(iter(names), None)
