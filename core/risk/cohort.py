"""From a table and a job to the rows that a method learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded, Floats
from core.cells.text import quote_some
from core.errors import InputError
from core.inputs.description import code_table, comparable, describe_inputs, split_inputs
from core.inputs.fitting import FittedInputs, FittedTimeline, fit_inputs
from core.inputs.kinds.base import ANY, Input
from core.inputs.kinds.ordered import implausible
from core.inputs.series_fitting import Declared
from core.ranking.cohort import Cohort
from core.ranking.contract import plan_folds
from core.risk.baselines import BaselineScores, read_baselines, require_comparable
from core.risk.directions import check_method, code_directions
from core.risk.outcome import Labelled, Outcome, label_rows, require_horizon
from core.risk.rules import code_rules
from core.risk.spec import RiskSpec
from core.risk.subgroups import Subgroups, divide
from core.splits import Fold
from core.tables.copies import with_copies
from core.tables.patients import population_exclusions, repeating_patient_column
from core.tables.table import Exclusion, Table
from core.timeline.groups import with_shared_keys
from core.timeline.layouts import echoed_column

FEWEST_TRAINING_PATIENTS = 4  # of each class in every fold: some to learn from, some to halt on


@dataclass(frozen=True)
class RiskCohort:
    rows: Labelled
    inputs: tuple[Input, ...]
    cohort: Cohort
    folds: list[Fold]
    subgroups: tuple[Subgroups, ...]
    id_column: str | None
    group_column: str | None
    exclude: tuple[Exclusion, ...]  # those that the model keeps
    timeline: FittedTimeline | None
    baselines: tuple[BaselineScores, ...]


def build_cohort(
    table: Table, spec: RiskSpec, inputs: tuple[Input, ...] | None = None
) -> RiskCohort:
    """Raises every `InputError` that can be known before training.

    `inputs` are ready-made descriptions of `spec.inputs`, where another model's codes must hold.
    """
    _check_roles(table, spec)
    check_method(spec)
    settings = spec.bands
    outcome = Outcome(spec.outcome, spec.positive, follow_up=spec.follow_up)
    rows = label_rows(table, outcome, spec.exclude, spec.time_column)
    for horizon in outcome.later_horizons:
        require_horizon(rows.target.at(horizon), outcome)
    used = rows.table
    ranges = {name: meaning.range for name, meaning in spec.columns.items() if meaning.range}
    words = {name: meaning.values for name, meaning in spec.columns.items()}
    group_column = spec.group_column or repeating_patient_column(
        used, spec.id_column, [spec.outcome]
    )
    if inputs:
        timed = {item.name for item in split_inputs(inputs)[1]}
        for name in spec.columns.keys() - timed:
            table.column(name)
        fitted = FittedInputs(inputs, code_table(inputs, used))
    else:
        declared = Declared(spec.categorical, ranges, words, spec.texts, group_column)
        fitted = fit_inputs(used, spec.inputs, declared)
    inputs, coded, timeline = fitted.inputs, fitted.coded, fitted.timeline
    code_rules(settings.rules, inputs)
    tasks = code_table(describe_inputs(used, spec.extra_tasks, spec.categorical, ranges), used)
    if timeline:
        future = timeline.future
        tasks = Coded(np.hstack((tasks.values, future.values)), tasks.levels + future.levels)
    groups = used.groups(group_column) if group_column else None
    cohort = Cohort(
        coded,
        rows.target,
        tasks,
        with_copies(with_shared_keys(groups, used), comparable(inputs, coded.values), used),
        used.times(spec.time_column) if spec.time_column else None,
        code_directions(spec, inputs),
    )
    if np.isnan(cohort.inputs.values).all():
        raise InputError("empty_inputs", "Every input is missing in every row that is left.")
    folds = plan_folds(cohort, spec.seed)
    for horizon in (cohort.target.horizon, *outcome.later_horizons):
        _check_folds(cohort.at(horizon), folds, outcome, (group_column, spec.time_column))
    subgroups = tuple(divide(used, name, spec.categorical, spec.columns) for name in spec.subgroups)
    notes = (*_input_notes(used, inputs, coded.values), *(timeline.cautions if timeline else ()))
    rows = replace(rows, notes=(*rows.notes, *notes, *_horizon_notes(spec)))
    id_column = echoed_column(table, spec.id_column)
    exclude = population_exclusions(spec.exclude, (id_column, group_column), table)
    names = [item.name for item in inputs]
    baselines = read_baselines(rows, spec.baselines, spec.columns, names, spec.extra_tasks)
    tested = np.concatenate([fold.test for fold in folds])
    for baseline in baselines:
        groups = None if cohort.groups is None else cohort.groups[tested]
        require_comparable(baseline.take(tested), cohort.target.take(tested), groups)
    return RiskCohort(
        rows,
        inputs,
        cohort,
        folds,
        subgroups,
        id_column,
        group_column,
        exclude,
        timeline,
        baselines,
    )


def _input_notes(table: Table, inputs: Sequence[Input], values: Floats) -> Iterator[str]:
    idle = []
    for item, column in zip(split_inputs(inputs)[0], values.T, strict=False):
        missing = np.isnan(column)
        if missing.all() or ((column == column[0]).all() and not item.reads_words):
            idle.append(item.name)
        if item.plausible != ANY and (
            count := implausible(table.measures(item.name), item.plausible).sum()
        ):
            yield (
                f"{count:,} of the values of {item.name!r} lie outside its `range`, and were"
                " taken as not measured."
            )
    if idle:
        yield f"These inputs never vary, so nothing is learnt of them: {quote_some(idle, 10)}."


def _horizon_notes(spec: RiskSpec) -> Iterator[str]:
    given, used = spec.about.horizon, spec.about.within(spec.follow_up).horizon
    if given and given != used:
        yield f"`about.horizon` says {given!r}, and the follow-up's own {used} is shown instead."


def _check_roles(table: Table, spec: RiskSpec) -> None:
    if not spec.inputs and not table.readings:
        raise InputError("no_inputs", "`inputs` must name the columns known at the decision.")
    roles = {
        "id_column": spec.id_column,
        "group_column": spec.group_column,
        "time_column": spec.time_column,
    }
    named = [spec.outcome, *spec.inputs, *spec.extra_tasks, *spec.subgroups]
    for name in [*named, *(name for name in roles.values() if name is not None)]:
        table.column(name)

    if spec.outcome in spec.inputs:
        raise InputError(
            "outcome_among_inputs",
            f"The outcome {spec.outcome!r} is among the inputs, so the model would read the"
            " answer. Remove it from `inputs`.",
        )
    for name in spec.extra_tasks:
        if name in spec.inputs:
            raise InputError(
                "extra_task_among_inputs",
                f"{name!r} is both an input and an extra task. If it is known at the decision,"
                " keep it in `inputs`; if only later, in `extra_tasks`.",
            )
    if both := [name for name in spec.subgroups if name in spec.texts]:
        raise InputError("invalid_texts", f"The text {both[0]!r} cannot also be in `subgroups`.")
    lists = {"extra_tasks": spec.extra_tasks, "subgroups": spec.subgroups}
    uses = lists | {field: (name,) for field, name in roles.items()}
    for field, names in uses.items():
        if spec.outcome in names:
            raise InputError(
                "outcome_misused", f"The outcome {spec.outcome!r} cannot also be in `{field}`."
            )
    for field, names in (uses | {"inputs": spec.inputs, "outcome": (spec.outcome,)}).items():
        if spec.follow_up and spec.follow_up.column in names:
            raise InputError(
                "outcome_misused",
                f"The follow-up time {spec.follow_up.column!r} is part of the outcome, and already"
                f" teaches the model. It cannot also be in `{field}`.",
            )
    for field, names in (lists | {"inputs": spec.inputs}).items():
        _check_distinct(field, names)


def _check_distinct(field: str, names: Sequence[str]) -> None:
    """Cases' columns match whatever their letter case, so names must differ by more."""
    seen: set[str] = set()
    for name in names:
        key = name.strip().casefold()
        if key in seen:
            raise InputError("repeated_column", f"`{field}` names {name!r} twice. Keep one.")
        seen.add(key)


def _check_folds(
    cohort: Cohort, folds: list[Fold], outcome: Outcome, split_by: Sequence[str | None]
) -> None:
    columns = " and ".join(repr(name) for name in split_by if name)
    columns = columns or "patient (many rows are copies)"
    patients = np.arange(len(cohort)) if cohort.groups is None else cohort.groups
    fewest = min(
        np.count_nonzero(np.bincount(patients[fold.train][side[fold.train]]))
        for fold in folds
        for side in (cohort.outcome, cohort.target.known & ~cohort.outcome)
    )
    tested = np.concatenate([fold.test for fold in folds])
    if fewest < FEWEST_TRAINING_PATIENTS or len(folds) < 2:
        fault = (
            "only one fold that has both outcomes to learn from, and validation needs two"
            if len(folds) < 2
            else f"a fold that learns one outcome from only {fewest} separate patients or"
            f" groups, where {FEWEST_TRAINING_PATIENTS} are needed"
        )
        raise InputError(
            "too_few_events",
            f"Splitting by {columns} leaves {fault}. Add patients, or check the choice of column.",
        )
    require_horizon(cohort.target.take(tested), outcome, columns)
