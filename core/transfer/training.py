"""A `transfer` job from end to end."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Json
from core.inputs.encoder import Encoder
from core.ldr.points import map_points
from core.ldr.rows import predicted_rows
from core.parallel import parallel_map
from core.progress import Progress
from core.risk.model import RiskModel
from core.risk.training import train_with_method
from core.risk.validation import Validation
from core.tables.patients import population_exclusions
from core.tables.table import Table
from core.timeline.layouts import echoed_column
from core.transfer.classifier import TransferRanker, fit_classifier
from core.transfer.cohort import TransferCohort, build_transfer_cohort
from core.transfer.model import (
    Base,
    RbfClassifier,
    TransferClassifier,
    TransferModel,
    mean_probabilities,
)
from core.transfer.report import HeldOut, transfer_report
from core.transfer.spec import TransferSpec


@dataclass(frozen=True)
class TrainedTransfer:
    model: TransferModel
    report: Json  # where the model ranks, a risk model's report with `transfer` added
    points: pl.DataFrame
    validation: Validation | None  # as a risk job keeps, where the model ranks
    rows: pl.DataFrame | None  # where it does not


def train_transfer_model(
    table: Table, spec: TransferSpec, base: Base, progress: Progress
) -> TrainedTransfer:
    with threadpool_limits(1):  # as in `train_ldr_model`
        return _train(table, spec, base, progress)


def _train(table: Table, spec: TransferSpec, base: Base, progress: Progress) -> TrainedTransfer:
    progress.begin("Reading the rows")
    cohort = build_transfer_cohort(table, spec, base)
    learning, comparing = progress.split([1, 1])
    coordinates = cohort.embedder.coordinates(cohort.coded.values)
    id_column = echoed_column(table, spec.id_column)
    untrained = TransferClassifier(cohort.embedder, (), _embedder_holds_cases(base))

    head: TransferClassifier | RiskModel
    if cohort.risk is None:
        progress.begin("Training")
        head = replace(untrained, members=_fit_folds(coordinates, cohort, spec.seed, learning))
        report: Json = {}
        validation = None
    else:
        rows, method = cohort.rows.table.take(cohort.train), TransferRanker(untrained, spec.seed)
        ranked = train_with_method(rows, cohort.risk, method, learning, base.inputs)
        exclude = population_exclusions(spec.exclude, (id_column, spec.group_column), table)
        head = replace(ranked.model, exclude=exclude)  # They were already applied to `rows`.
        report, validation = ranked.report, ranked.validation
    (label,) = cohort.rows.label_sets
    model = TransferModel(base.inputs, id_column, label, head, cohort.atlas, base.training_rows)

    progress.begin("Training on the raw inputs, to compare")
    encoder = Encoder.fit(cohort.coded.take(cohort.train))
    raw = encoder.transform(cohort.coded.values).astype(np.float64)
    raw_classifiers = _fit_folds(raw, cohort, spec.seed, comparing)
    held_out = HeldOut(
        cohort.rows.labels.take(cohort.tested),
        _held_out_probabilities(model.classifier.members, coordinates, cohort),
        _held_out_probabilities(raw_classifiers, raw, cohort),
    )
    points = map_points(cohort.atlas, coordinates, cohort.rows, spec.seed)
    results = None
    if not model.ranks:
        results = predicted_rows(
            cohort.rows, cohort.tested, cohort.fold_of, held_out.representation
        )
    progress.reach(1.0)
    return TrainedTransfer(
        model, transfer_report(report, model, cohort, held_out), points, validation, results
    )


def _embedder_holds_cases(base: Base) -> bool:
    if isinstance(base, TransferModel):
        return base.classifier.embedder_holds_cases
    # Of a risk model only one net is copied, whatever else it holds.
    return not isinstance(base, RiskModel) and base.embedder.holds_cases


def _fit_folds(
    points: Floats, cohort: TransferCohort, seed: int, progress: Progress
) -> tuple[RbfClassifier, ...]:
    parts = progress.split([1] * len(cohort.folds))

    def fit(k: int) -> RbfClassifier:
        rows = cohort.train[cohort.folds[k].train]
        classifier = fit_classifier(points[rows], cohort.rows.labels.take(rows), seed)
        parts[k].reach(1.0)
        return classifier

    return tuple(parallel_map(fit, range(len(parts))))


def _held_out_probabilities(
    members: tuple[RbfClassifier, ...], points: Floats, cohort: TransferCohort
) -> Floats:
    if len(cohort.holdout):
        return mean_probabilities(members, points[cohort.holdout])
    pairs = zip(members, cohort.folds, strict=True)
    return np.vstack([m.probabilities(points[cohort.train[fold.test]]) for m, fold in pairs])
