"""An `ldr` job from end to end: train the extractor, draw the map, and write the report."""

from typing import NamedTuple

import polars as pl
from threadpoolctl import threadpool_limits

from core.arrays import Json
from core.ldr.cohort import build_ldr_cohort
from core.ldr.extraction import fit_extractor
from core.ldr.model import LdrModel
from core.ldr.points import map_points
from core.ldr.report import ldr_report
from core.ldr.rows import predicted_rows
from core.ldr.spec import LdrSpec
from core.maps.mds import fit_atlas
from core.progress import Progress
from core.tables.sketch import RowSketch
from core.tables.table import Table
from core.timeline.layouts import echoed_column


class TrainedLdr(NamedTuple):
    model: LdrModel
    report: Json
    points: pl.DataFrame
    rows: pl.DataFrame


def train_ldr_model(table: Table, spec: LdrSpec, progress: Progress) -> TrainedLdr:
    # The matrices are small, and NumPy's and SciPy's thread pools would spin against each other.
    with threadpool_limits(1):
        return _train(table, spec, progress)


def _train(table: Table, spec: LdrSpec, progress: Progress) -> TrainedLdr:
    progress.begin("Reading the rows")
    cohort = build_ldr_cohort(table, spec)
    method, values = cohort.method, cohort.coded.values
    learning, _ = progress.split([0.85, 0.15])
    extraction = fit_extractor(
        cohort.coded, cohort.rows.labels, method.learners, spec.seed, learning
    )

    progress.begin("Drawing the map")
    coordinates = extraction.extractor.coordinates(values)
    atlas = fit_atlas(
        coordinates,
        spec.seed,
        landmarks=method.landmarks,
        centres=len(values) > method.landmarks,
        metric=method.metric_map,
    )
    model = LdrModel(
        inputs=cohort.inputs,
        id_column=echoed_column(table, spec.id_column),
        label_sets=cohort.rows.label_sets,
        embedder=extraction.extractor,
        atlas=atlas,
        training_rows=RowSketch.of(values),
    )
    points = map_points(atlas, coordinates, cohort.rows, spec.seed)
    tested, fold = extraction.validation.rows, extraction.validation.fold_of
    rows = predicted_rows(cohort.rows, tested, fold, extraction.probabilities)
    progress.reach(1.0)
    return TrainedLdr(model, ldr_report(spec, cohort, extraction, atlas), points, rows)
