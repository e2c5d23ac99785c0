"""From a table, a `transfer` job and its base model to the rows that train and compare."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded, Ints
from core.cells.categories import plain_pair
from core.cells.text import category_key, list_some
from core.errors import InputError
from core.inputs.description import code_table, split_inputs
from core.ldr.cohort import FEWEST_ROWS, LabelledRows, check_can_validate, check_labels, read_labels
from core.ldr.predictions import LabelSet
from core.ldr.spec import LabelSpec
from core.maps.atlas import Atlas
from core.ranking.contract import FOLDS
from core.ranking.scorer import Embedder
from core.risk.cohort import build_cohort
from core.risk.spec import RiskSpec
from core.splits import Fold
from core.tables.patients import repeating_patient_column
from core.tables.table import Table
from core.transfer.model import Base
from core.transfer.spec import TransferSpec

NAMED_COLUMNS = 5


@dataclass(frozen=True)
class TransferCohort:
    embedder: Embedder
    atlas: Atlas
    rows: LabelledRows
    coded: Coded
    train: Ints  # places in `rows`
    holdout: Ints  # the rest, if any
    folds: list[Fold]  # places in `train`
    risk: RiskSpec | None  # where the model is to rank

    @property
    def tested(self) -> Ints:
        """The places in `rows` that the comparison is made on."""
        if len(self.holdout):
            return self.holdout
        return np.concatenate([self.train[fold.test] for fold in self.folds])

    @property
    def fold_of(self) -> Ints:
        """For each of `tested`; -1 in a holdout."""
        if len(self.holdout):
            return np.full(len(self.holdout), -1)
        return np.repeat(np.arange(len(self.folds)), [len(fold.test) for fold in self.folds])


def build_transfer_cohort(table: Table, spec: TransferSpec, base: Base) -> TransferCohort:
    """Raises every `InputError` that can be known before training."""
    if base.embedder is None or base.atlas is None:
        raise InputError(
            "no_representation",
            "The base model has no representation to transfer. Use an `ldr` model, or a risk"
            " model that holds a net.",
        )
    _check_inputs(table, base)
    label = (LabelSpec(spec.label),)
    check_labels(table, label, [item.name for item in split_inputs(base.inputs)[0]], spec.id_column)
    group_column = spec.group_column
    if not (group_column or spec.holdout):  # A holdout is a split that the job chose.
        group_column = repeating_patient_column(table, spec.id_column, [spec.label])
    rows = read_labels(table, label, spec.exclude, group_column)
    event = _event(rows, spec)
    if event == 0:
        rows = _swap_classes(rows)
    train, holdout = _hold_out(rows, spec)
    coded = code_table(base.inputs, rows.table, foreign=True)
    rows = rows.with_copies_together(base.inputs, coded.values)
    holdout = _without_copies(rows, train, holdout)
    labels = rows.labels.take(train)
    check_can_validate(labels, rows.label_sets, group_column, spec.seed)

    if np.isnan(coded.values).all():
        raise InputError("empty_inputs", "Every input is missing in every row that is left.")
    if event is None:
        risk, folds = None, labels.design.folds(FOLDS, spec.seed)
    else:
        risk = _risk_spec(spec, base, rows.label_sets[0].classes[1])
        folds = build_cohort(rows.table.take(train), risk, base.inputs).folds
    return TransferCohort(base.embedder, base.atlas, rows, coded, train, holdout, folds, risk)


def _check_inputs(table: Table, base: Base) -> None:
    columns = {column.name: column for column in table.columns}
    flat, _ = split_inputs(base.inputs)
    if lacking := [item.name for item in flat if item.name not in columns]:
        named = list_some(lacking, NAMED_COLUMNS, repr)
        raise InputError(
            "base_inputs_missing",
            f"The data set lacks inputs of the base model: {named}. It needs all of them,"
            " under the same names.",
        )
    for item in flat:
        column = columns[item.name]
        if item.ordered and item.type != column.type and column.missing < len(table):
            raise InputError(
                "base_input_type",
                f"The base model reads {item.name!r} as a {item.type}, but in this data set its"
                f" type is {column.type}. Reread the data set with that column's type set.",
            )


def _event(rows: LabelledRows, spec: TransferSpec) -> int | None:
    """Which class is the event, if there is one. It is never guessed from the classes' sizes."""
    classes = rows.label_sets[0].classes
    if spec.positive:
        if len(classes) > 2:
            raise InputError(
                "cannot_rank",
                f"`positive` is for a label of two classes, and {spec.label!r} has {len(classes)}.",
            )
        matched = np.unique(rows.labels.codes[rows.table.matches(spec.label, spec.positive)])
        if len(matched) != 1:
            raise InputError(
                "unmatched_positive",
                f"`positive` must name one of the two classes of {spec.label!r}:"
                f" {classes[0][:40]!r} or {classes[1][:40]!r}.",
            )
        return int(matched[0])
    if pair := plain_pair(classes):
        return [category_key(name) for name in classes].index(pair[1])
    if spec.low_risk_rate is not None:
        raise InputError(
            "cannot_rank",
            "`low_risk_rate` is for a model that ranks. That needs a label of two classes, and"
            " `positive` to say which is the event.",
        )
    return None


def _swap_classes(rows: LabelledRows) -> LabelledRows:
    (label,) = rows.label_sets
    return replace(
        rows,
        label_sets=(LabelSet(label.column, label.classes[::-1]),),
        labels=replace(rows.labels, codes=1 - rows.labels.codes),
    )


def _hold_out(rows: LabelledRows, spec: TransferSpec) -> tuple[Ints, Ints]:
    trains = np.isin(rows.table.rows, rows.table.exclude(spec.holdout).rows)
    train, holdout = np.flatnonzero(trains), np.flatnonzero(~trains)
    if spec.holdout and min(len(train), len(holdout)) < FEWEST_ROWS:
        raise InputError(
            "too_few_rows",
            f"`holdout` leaves {len(train)} rows to train on and {len(holdout)} to compare on."
            f" At least {FEWEST_ROWS} of each are needed.",
        )
    if np.count_nonzero(rows.labels.take(train).counts(0)) < 2:
        raise InputError("one_class", f"`holdout` leaves one class of {spec.label!r} to train on.")
    groups = rows.labels.groups
    if groups is not None and np.isin(groups[holdout], groups[train]).any():
        raise InputError(
            "holdout_splits_group",
            f"`holdout` takes some rows of a group of {spec.group_column!r} and leaves others to"
            " train on. Hold out whole groups.",
        )
    return train, holdout


def _without_copies(rows: LabelledRows, train: Ints, holdout: Ints) -> Ints:
    groups = rows.labels.groups
    if groups is None or not len(holdout):
        return holdout
    unseen = holdout[~np.isin(groups[holdout], groups[train])]
    if len(unseen) < FEWEST_ROWS:
        raise InputError(
            "too_few_rows",
            f"All but {len(unseen)} of the rows in `holdout` are copies of rows that train. At"
            f" least {FEWEST_ROWS} others are needed.",
        )
    return unseen


def _risk_spec(spec: TransferSpec, base: Base, event: str) -> RiskSpec:
    return RiskSpec(
        outcome=spec.label,
        positive=(event,),
        inputs=tuple(item.name for item in split_inputs(base.inputs)[0]),
        id_column=spec.id_column,
        group_column=spec.group_column,
        method="transfer",
        seed=spec.seed,
        low_risk_rate=spec.low_risk_rate,
        high_risk_share=spec.high_risk_share,
        high_risk_probability=spec.high_risk_probability,
        about=spec.about,
        columns=spec.columns,
    )
