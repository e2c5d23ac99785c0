"""Which columns of each table of readings hold the keys, times, names and values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from core.cells.text import name_key, quote
from core.errors import InputError
from core.tables.table import Table
from core.tables.timeline import TimelineSpec
from core.timeline.recipe import Layout, Recipe

MEDS = Layout("subject_id", "time", "code", "numeric_value")
MEDS_DECISION, MEDS_TEXT = "prediction_time", "text_value"


@dataclass(frozen=True)
class Source:
    table: Table
    spec: TimelineSpec
    layout: Layout
    columns: tuple[str, ...]  # of a wide table

    @property
    def is_meds(self) -> bool:
        return (self.layout.key, self.layout.name) == (MEDS.key, MEDS.name)


def with_readings(
    cohort: Table, tables: Sequence[tuple[Table, TimelineSpec]], recipe: Recipe | None = None
) -> Table:
    """The cohort with its readings. What a spec leaves out is as in `recipe`, or else in MEDS."""
    if not tables:
        return cohort
    named = {spec.decision for _, spec in tables if spec.decision}
    if len(named) > 1:
        raise InputError("invalid_timeline", "Every table of `timeline` needs the same `decision`.")
    if not (named or recipe or MEDS_DECISION in _names(cohort)):
        raise InputError(
            "invalid_timeline",
            "`timeline` needs `decision`: the cohort's column of decision times.",
        )
    decision = cohort.column(named.pop() if named else recipe.decision if recipe else MEDS_DECISION)
    known = recipe.layouts if recipe else ()
    completed = (
        (table, replace(spec, decision=decision.name, **vars(_layout(table, spec, known))))
        for table, spec in tables
    )
    return replace(cohort, readings=tuple(completed))


def decision_column(cohort: Table) -> str | None:
    return next((spec.decision for _, spec in cohort.readings), None)


def key_columns(cohort: Table) -> list[str]:
    return list(dict.fromkeys(spec.key for _, spec in cohort.readings if spec.key))


def echoed_column(cohort: Table, id_column: str | None) -> str | None:
    """A model's id column: the job's, or else the key of its readings."""
    return id_column or next(iter(key_columns(cohort)), None)


def sources(cohort: Table, used: Collection[str] = ()) -> list[Source]:
    """`used` are the names that a model reads, by which a wide table's columns are found."""
    if not cohort.readings:
        raise InputError(
            "needs_timeline",
            "This model reads timed readings. Name their data set in `timeline`:"
            ' {"dataset": "..."}.',
        )
    keys, found = set(map(name_key, used)), []
    for table, spec in cohort.readings:
        assert spec.key
        assert spec.time
        columns = spec.columns
        if not (spec.name or columns):
            columns = tuple(name for name in _names(table) if name_key(name) in keys)
        if not (spec.name or columns):
            raise InputError(
                "invalid_timeline",
                "No column of the readings is one of the model's. If they are a long table, give"
                " its `name` and `value` in `timeline`.",
            )
        found.append(
            Source(table, spec, Layout(spec.key, spec.time, spec.name, spec.value), columns)
        )
    return found


def fitting_layout(names: Collection[str], known: Sequence[Layout]) -> Layout | None:
    """The one that a table with these columns has. A long layout says more, so it comes first.

    With a known key and time, a table may also be long under the plain names, or else wide.
    """
    long, wide = ([item for item in known if bool(item.name) == side] for side in (True, False))
    long.sort(key=lambda item: (item.value not in names, item.value is not None))
    plain = [replace(item, name="name", value="value") for item in known if "value" in names]
    others = (replace(item, name=None, value=None) for item in long)
    for layout in (*long, *plain, *wide, *others):
        if all(name in names for name in (layout.key, layout.time, layout.name) if name):
            return layout
    return None


def _layout(table: Table, spec: TimelineSpec, known: Sequence[Layout]) -> Layout:
    names = _names(table)
    if spec.columns and (spec.name or spec.value):
        raise InputError(
            "invalid_timeline",
            "A table of `timeline` has `columns`, or `name` and `value`, not both.",
        )
    usual = fitting_layout(names, known) or (known[0] if known else MEDS)
    if not known and "name" in names and MEDS.name not in names:
        usual = replace(usual, name="name", value="value")
    elif known and not fitting_layout(names, known) and {MEDS.key, MEDS.name} <= {*names}:
        usual = MEDS
    key, time = spec.key or usual.key, spec.time or usual.time
    name = None if spec.columns else spec.name or usual.name
    value = spec.value or (usual.value if name == usual.name and usual.value in names else None)
    if name and not value and "value" in names:
        value = "value"
    for field, column in {"key": key, "time": time, "name": name}.items():
        if column and column not in names and not getattr(spec, field):
            raise InputError(
                "invalid_timeline",
                f"`timeline` needs `{field}`, since the readings have no column {quote(column)}.",
            )
    columns = spec.columns
    for column in filter(None, (key, time, name, value, *columns)):
        table.column(column)
    if {key, time} & {name, value, *columns} or key == time or (name and name == value):
        raise InputError(
            "invalid_timeline", "In `timeline`, the key, time, names and values need a column each."
        )
    return Layout(key, time, name, value if name else None)


def _names(table: Table) -> list[str]:
    return [column.name for column in table.columns]
