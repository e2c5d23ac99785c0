"""Which of a frame's columns and readings a model needs. The rest stay with the caller."""

import re
from collections.abc import Iterable, Sequence

from wardrank.cells import Cell
from wardrank.errors import Error, caution
from wardrank.frames import Table, name_key
from wardrank.replies import Json

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0|(\.[0-9]+)?e[+-][0-9]+)")


def case_columns(cases: Table, schema: Json, id_column: str | None) -> list[int]:
    wanted = [item["name"] for item in schema["inputs"] if not item["readings"]]
    ids = [id_column or schema["id_column"]]
    if timeline := schema["timeline"]:
        wanted.append(timeline["decision"])
        ids += [table["key"] for table in timeline["tables"]]
    if not places_of(cases, wanted):
        names = ", ".join(map(repr, wanted[:10]))
        raise Error("absent_input", f"The frame has none of the model's inputs, such as {names}.")
    require_exact(cases, [*ids, "id" if "id" in schema["recorded_fields"] else None])
    return places_of(cases, [*wanted, *ids, *schema["recorded_fields"]])


def outcome_columns(outcomes: Table, schema: Json, id_column: str | None) -> list[int]:
    """Each under the model's own name for it, or else the plain one."""
    choices = [
        [id_column] if id_column else [schema["id_column"], "id"],
        [schema["outcome_column"], "outcome"],
        *([[schema["follow_up"]["column"], "time"]] if schema["follow_up"] else []),
    ]
    found = []
    for names in choices:
        name = next((name for name in names if outcomes.find(name) is not None), None)
        if name is None:
            wanted = " or ".join(repr(name) for name in dict.fromkeys(names) if name)
            raise Error("absent_input", f"The outcomes lack the column {wanted}.")
        if len(places_of(outcomes, [name])) > 1:
            raise Error("repeated_column", f"The outcomes have more than one {name!r}. Keep one.")
        found.append(name)
    require_exact(outcomes, found[:1])
    return places_of(outcomes, found)


class Readings:
    """A frame of readings, from which each part of the cases takes its own patients' rows."""

    def __init__(self, table: Table, cases: Table | None, schema: Json) -> None:
        """Without a frame of `cases`, every row is sent."""
        layouts = schema["timeline"]["tables"]
        wanted = [layout[part] for layout in layouts for part in ("key", "time")]
        wanted += [item["name"] for item in schema["inputs"] if item["readings"]]
        # In a wide table, with no values beside it, a column called `name` is the patient's.
        for layout in (*layouts, {"name": "name", "value": "value"}):
            pair = [name for name in (layout["name"], layout["value"]) if name]
            if pair and all(table.find(name) is not None for name in pair):
                wanted += [*pair, "text_value"]  # which MEDS has beside its numbers
        keys = {name_key(x["key"]): x["key"] for x in layouts if table.find(x["key"]) is not None}
        if not keys:
            detail = f"The readings lack the column {layouts[0]['key']!r}, their key."
            raise Error("invalid_timeline", detail)
        require_exact(table, keys.values())
        self._table, self._places = table, places_of(table, wanted)
        self._of_case: list[list[int]] | None = None
        # Where it could be either of two keys, the service chooses, so it needs all the rows.
        if cases and len(keys) == 1 and cases.find(key := next(iter(keys.values()))) is not None:
            self._of_case = _rows_by_case(cases, table, key)

    @property
    def is_unmatched(self) -> bool:
        """Whether it has rows, and none is any case's."""
        return self._of_case is not None and self._table.length > 0 and not any(self._of_case)

    def count(self, cases: Sequence[int]) -> int:
        """How many readings these cases have."""
        return sum(len(self._of_case[case]) for case in cases) if self._of_case else 0

    def csv(self, cases: Sequence[int]) -> bytes:
        if self._of_case is None:
            return self._table.csv(self._places)
        rows = {row for case in cases for row in self._of_case[case]}
        return self._table.csv(self._places, sorted(rows))


def places_of(table: Table, names: Iterable[str | None]) -> list[int]:
    """Every column that could be one of these. The service calls a second `age` `age_2`."""
    wanted = {name_key(name) for name in names if name}
    stems = {re.sub(r"_[0-9]+$", "", key) for key in wanted}
    keys = list(map(name_key, table.names))
    wanted.update(stem for stem in stems if keys.count(stem) > 1)
    return [place for place, key in enumerate(keys) if key in wanted]


def require_exact(table: Table, id_columns: Iterable[str | None]) -> None:
    for name in set(id_columns):
        if (place := table.find(name)) is not None and table.is_rounded(place):
            raise Error(
                "rounded_ids",
                f"The ids in {name!r} are floats, and too long for a float to hold: two patients'"
                " may have become one. Read them again as text.",
            )


def comparable_keys(own: Sequence[Cell], theirs: Sequence[Cell]) -> list[list[str]]:
    """The cases' keys and the readings', equal where the service would find them so."""
    sides = []
    for cells in (own, theirs):
        spelt = {cell: _key_text(cell) for cell in set(cells)}
        sides.append([spelt[cell] for cell in cells])
    bare = [[text.lstrip("0") or text[:1] for text in side] for side in sides]
    merges_none = all(len(set(a)) == len(set(b)) for a, b in zip(sides, bare, strict=True))
    return bare if merges_none else sides


def _key_text(cell: Cell) -> str:
    text = "" if cell is None else name_key(str(cell))
    return str(float(text) + 0).removesuffix(".0") if _NUMERAL.fullmatch(text) else text


def _rows_by_case(cases: Table, readings: Table, key: str) -> list[list[int]]:
    own, theirs = comparable_keys(*(t.cells(t.find(key) or 0) for t in (cases, readings)))
    rows: dict[str, list[int]] = {text: [] for text in own if text}
    for row, text in enumerate(theirs):
        if text in rows:
            rows[text].append(row)
    strangers = len(theirs) - sum(map(len, rows.values()))
    if strangers:
        caution([f"Readings whose {key!r} is empty, or no case's, were left out: {strangers:,}."])
    return [rows.get(text, []) for text in own]
