"""An `ldr` job from end to end: the extractor, its groups and its map, and the report."""

from typing import NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from core.arrays import Json
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.ldr.cohort import build_ldr_cohort
from core.ldr.extraction import fit_extractor
from core.ldr.groups.fitting import fit_groups
from core.ldr.groups.report import group_findings, groups_section
from core.ldr.model import LdrModel
from core.ldr.neighbourhood_fitting import fit_neighbourhoods, usual_ranges
from core.ldr.outcomes import one_row_each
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
    learning, grouping, _ = progress.split([0.7, 0.2, 0.1])
    extraction = fit_extractor(
        cohort.coded, cohort.rows.labels, method.learners, spec.seed, learning
    )

    progress.begin("Looking for groups")
    tested, fold = extraction.validation.rows, extraction.validation.fold_of
    chosen = one_row_each(cohort.rows.labels.take(tested), spec.seed)
    found = fit_groups(cohort.coded, extraction, chosen, spec.seed, grouping)
    neighbourhoods = fit_neighbourhoods(
        extraction.held_out[chosen],
        cohort.rows.labels.take(tested[chosen]),
        usual_ranges(cohort.inputs, values),
        spec.seed,
    )
    grouping.reach(1.0)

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
        groups=found.groups,
        neighbourhoods=neighbourhoods,
    )
    served = np.full(len(values), -1)
    if model.group_count:
        as_they_are = CaseOptions(absent="missing", invalid="flag")
        served = model.group_of(CaseReader(model.inputs).from_table(cohort.rows.table, as_they_are))
    report = ldr_report(spec, cohort, extraction, atlas)
    report["groups"] = groups_section(cohort, found, tested[chosen], served)
    report["findings"] += group_findings(report["groups"])
    points = map_points(
        atlas, coordinates, cohort.rows, spec.seed, served if model.group_count else None
    )
    rows = predicted_rows(cohort.rows, tested, fold, extraction.probabilities)
    progress.reach(1.0)
    return TrainedLdr(model, report, points, rows)
