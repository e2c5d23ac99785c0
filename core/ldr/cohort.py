"""From a table and an `ldr` job to the rows that an extractor learns from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from core.arrays import Coded, Floats, Ints
from core.errors import InputError
from core.inputs.description import comparable
from core.inputs.encoder import MISSING, Encoder
from core.inputs.fitting import FittedTimeline, fit_inputs
from core.inputs.kinds.base import Input
from core.inputs.series_fitting import Declared
from core.ldr.labels import UNLABELLED, Labels
from core.ldr.methods import Method, plan_method
from core.ldr.predictions import LabelSet
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.validation import LabelValidation
from core.tables.copies import with_copies
from core.tables.patients import repeating_patient_column
from core.tables.table import Exclusion, Table
from core.timeline.groups import with_shared_keys

FEWEST_ROWS = 10
FEWEST_GROUPS = 4
MOST_LABELS = 32
MOST_CLASSES = 500  # of all labels together


@dataclass(frozen=True)
class LabelledRows:
    table: Table  # the rows that have at least one label
    label_sets: tuple[LabelSet, ...]
    labels: Labels
    dropped: dict[str, int]  # by reason
    unlabelled: Table

    def with_copies_together(self, inputs: Sequence[Input], values: Floats) -> "LabelledRows":
        """The same rows, grouped so that no split separates a row from its duplicates."""
        groups = with_copies(self.labels.groups, comparable(inputs, values), self.table)
        return replace(self, labels=replace(self.labels, groups=groups))


@dataclass(frozen=True)
class LdrCohort:
    rows: LabelledRows
    inputs: tuple[Input, ...]
    coded: Coded
    method: Method
    group_column: str | None
    timeline: FittedTimeline | None


def build_ldr_cohort(table: Table, spec: LdrSpec) -> LdrCohort:
    """Raises every `InputError` that can be known before training."""
    if not spec.inputs and not table.readings:
        raise InputError("no_inputs", "`inputs` must name at least one column.")
    for name in spec.inputs:
        table.column(name)
    _check_distinct("inputs", spec.inputs)
    check_labels(table, spec.labels, spec.inputs, spec.id_column)
    targets = [label.column for label in spec.labels]
    group_column = spec.group_column or repeating_patient_column(table, spec.id_column, targets)
    rows = read_labels(table, spec.labels, spec.exclude, group_column)
    declared = Declared(spec.categorical, texts=spec.texts, group_column=group_column)
    fitted = fit_inputs(rows.table, spec.inputs, declared)
    inputs, coded = fitted.inputs, fitted.coded
    rows = rows.with_copies_together(inputs, coded.values)
    check_can_validate(rows.labels, rows.label_sets, group_column, spec.seed)

    features = int((Encoder.fit(coded).kinds != MISSING).sum())
    if not features:
        raise InputError("empty_inputs", "No input takes more than one value in these rows.")
    method = plan_method(spec, features, sum(rows.labels.sizes))
    return LdrCohort(rows, inputs, coded, method, group_column, fitted.timeline)


def check_labels(
    table: Table, labels: Sequence[LabelSpec], inputs: Sequence[str], id_column: str | None
) -> None:
    if not 1 <= len(labels) <= MOST_LABELS:
        raise InputError(
            "invalid_labels", f"`labels` must name 1 to {MOST_LABELS} columns, not {len(labels)}."
        )
    if id_column is not None:
        table.column(id_column)
    _check_distinct("labels", [label.column for label in labels])
    for label in labels:
        table.column(label.column)
        if label.column in inputs:
            raise InputError(
                "label_among_inputs",
                f"The label {label.column!r} is among the inputs, so the model would read the"
                " answer. A column can be one or the other.",
            )
        if not (math.isfinite(label.weight) and label.weight > 0):
            raise InputError(
                "invalid_weight", f"The weight of the label {label.column!r} must be above 0."
            )


def read_labels(
    table: Table, labels: Sequence[LabelSpec], exclude: Sequence[Exclusion], group: str | None
) -> LabelledRows:
    kept = table.exclude(exclude)
    cells = [kept.labels(label.column) for label in labels]
    has_label = np.any([column.is_not_null().to_numpy() for column in cells], axis=0)
    labelled = np.flatnonzero(has_label)
    dropped = {"excluded": len(table) - len(kept), "no_label": len(kept) - len(labelled)}
    if len(labelled) < FEWEST_ROWS:
        raise InputError(
            "too_few_rows",
            f"{len(labelled)} rows are left, and at least {FEWEST_ROWS} are needed: `exclude`"
            f" drops {dropped['excluded']}, and {dropped['no_label']} have no label.",
        )
    sets = tuple(_label_set(label.column, cells[k]) for k, label in enumerate(labels))
    sizes = tuple(len(item.classes) for item in sets)
    if sum(sizes) > MOST_CLASSES:
        raise InputError(
            "too_many_classes",
            f"The labels have {sum(sizes)} classes in all, {sets[np.argmax(sizes)].column!r} the"
            f" most, and the limit is {MOST_CLASSES}. Merge classes, or leave that label out.",
        )
    used = kept.take(labelled)
    codes = np.column_stack([_codes(column)[labelled] for column in cells])
    weights = np.array([label.weight for label in labels], dtype=np.float64)
    weights /= weights.max()
    groups = with_shared_keys(used.groups(group) if group else None, used)
    known = Labels(codes, sizes, weights / weights.sum(), groups)
    return LabelledRows(used, sets, known, dropped, kept.take(np.flatnonzero(~has_label)))


def check_can_validate(
    labels: Labels, label_sets: Sequence[LabelSet], group_column: str | None, seed: int
) -> None:
    units = len(labels) if labels.groups is None else len(np.unique(labels.groups))
    validation = LabelValidation.plan(labels, seed, error_weight=0)
    if units < FEWEST_GROUPS or not validation.folds:
        raise InputError(
            "too_few_groups",
            f"{group_column!r} has {units} group(s) to train on, and validation needs at least"
            f" {FEWEST_GROUPS}. Check that it is the right column.",
        )
    for item, places in zip(label_sets, validation.foreseeable, strict=True):
        if not len(places):
            cause = f"one group of {group_column!r}" if group_column else "one fold"
            raise InputError(
                "label_cannot_be_validated",
                f"Each class of {item.column!r} lies within {cause}, so no held-out row has a"
                " class that training saw. Leave the label out, or add rows from other groups.",
            )


def _label_set(column: str, cells: pl.Series) -> LabelSet:
    known = cells.drop_nulls()
    classes = known.unique().sort()
    if len(classes) < 2:
        found = f"only the class {classes[0][:40]!r}" if len(classes) else "no value"
        raise InputError(
            "one_class", f"The label {column!r} has {found} in these rows. It needs at least two."
        )
    if len(classes) > len(known) / 2:
        raise InputError(
            "too_many_classes",
            f"The label {column!r} has {len(classes)} classes in {len(known)} rows, like an"
            " identifier or a measurement. A label needs several rows of each class.",
        )
    return LabelSet(column, tuple(classes))


def _codes(cells: pl.Series) -> Ints:
    ranks = cells.rank("dense").cast(pl.Int64) - 1
    return ranks.fill_null(UNLABELLED).to_numpy()


def _check_distinct(field: str, names: Sequence[str]) -> None:
    """Cases' columns match whatever their letter case, so names must differ by more."""
    keys = [name.strip().casefold() for name in names]
    if len(set(keys)) < len(keys):
        repeated = next(name for k, name in enumerate(names) if keys[k] in keys[:k])
        raise InputError("repeated_column", f"`{field}` names {repeated!r} twice. Keep one.")
