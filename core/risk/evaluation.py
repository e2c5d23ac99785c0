"""Stored models on another labelled table: another site, or a later year."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Json
from core.errors import InputError
from core.evidence.effects import input_effects
from core.evidence.overlap import fingerprints, overlap
from core.inputs.batch import CaseOptions, Cases
from core.inputs.cases import CaseReader
from core.inputs.description import coded, comparable
from core.inputs.kinds.series import Series
from core.progress import Progress
from core.risk.baselines import BaselineScores, read_baselines, require_comparable
from core.risk.judged import FollowUpChanges, judged_follow_up, require_same_unit, within_reach
from core.risk.leaks import leaking_inputs
from core.risk.model import RiskModel
from core.risk.outcome import Labelled, Outcome, label_rows, listed
from core.risk.recoding import horizon_for, inherited_positive, is_opposite, is_same_event
from core.risk.report.assembly import complete_report
from core.risk.report.cohort import cohort_section
from core.risk.report.comparisons import comparisons
from core.risk.report.inputs import inputs_section
from core.risk.report.timeline import timeline_section
from core.risk.spec import About, Baseline
from core.risk.subgroups import Subgroups, divide
from core.risk.validation import LaterPredictions, Validation
from core.tables.copies import with_copies
from core.tables.patients import repeating_patient_column
from core.tables.table import Exclusion, Table, Value
from core.timeline.groups import with_shared_keys

UNFAMILIAR_SHARE = 0.05
OTHER_EVENT = "The model was trained to predict"


@dataclass(frozen=True, kw_only=True)
class EvaluationSpec:
    """What is left out is as in the first model's training, except `subgroups` and `baselines`."""

    outcome: str | None = None
    positive: tuple[Value, ...] = ()
    follow_up: FollowUpChanges | None = None
    group_column: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    training_exclusions: bool = True  # of each column that `exclude` does not name
    subgroups: tuple[str, ...] = ()
    baselines: tuple[Baseline, ...] = ()
    cases: CaseOptions | None = None


@dataclass(frozen=True)
class Candidate:
    name: str  # as people know it, such as pneumonia@2
    model: RiskModel
    validation: Validation


@dataclass(frozen=True)
class Evaluated:
    report: Json  # of the first model, with the others as its comparisons
    validation: Validation  # of the first model on these rows, from which it can be recalibrated
    exclude: tuple[Exclusion, ...]  # all that were applied


@dataclass(frozen=True)
class EvaluationRows:
    rows: Labelled
    exclude: tuple[Exclusion, ...]  # all that were applied
    cases: list[Cases]  # as each model reads them
    group_column: str | None
    subgroups: tuple[Subgroups, ...]
    baselines: tuple[BaselineScores, ...]


def read_evaluation(
    models: Sequence[RiskModel], table: Table, spec: EvaluationSpec
) -> EvaluationRows:
    """Raises every `InputError` that can be known before scoring."""
    first = models[0]
    column = spec.outcome or first.outcome.column
    if any(
        item.name == column and not isinstance(item, Series)
        for model in models
        for item in model.inputs
    ):
        raise InputError("outcome_among_inputs", f"The outcome {column!r} is a model's input.")
    inherited = _inherited_exclusions(models, table, spec)
    eligible = table.exclude(inherited)
    positive = spec.positive
    if not positive and column == first.outcome.column:
        positive = inherited_positive(first.outcome, eligible.exclude(spec.exclude))
    follow_up = judged_follow_up(first.outcome.follow_up, spec.follow_up, table)
    outcome = Outcome(column, positive, follow_up=follow_up)
    unit = spec.follow_up.unit if spec.follow_up else None
    rows = within_reach(label_rows(eligible, outcome, spec.exclude, unit=unit))
    excluded = rows.dropped["excluded"] + len(table) - len(eligible)
    rows = replace(rows, dropped=rows.dropped | {"excluded": excluded})
    if any(is_opposite(model.outcome, rows.table, rows.target.events) for model in models[1:]):
        raise _opposite("A version in `compare` was trained to predict")
    names = {column.name for column in table.columns}
    group_column = spec.group_column or (
        first.group_column
        if first.group_column in names
        else repeating_patient_column(rows.table, first.id_column, [column])
    )
    if group_column:
        table.column(group_column)
    categorical = [item.name for item in first.inputs if item.type == "category"]
    inputs = [item.name for item in first.inputs]
    baselines = read_baselines(rows, spec.baselines, first.columns, inputs)
    for baseline in baselines:
        groups = rows.table.groups(group_column) if group_column else None
        require_comparable(baseline, rows.target, groups)
    return EvaluationRows(
        rows,
        (*inherited, *spec.exclude),
        [CaseReader(model.inputs).from_table(rows.table, spec.cases) for model in models],
        group_column,
        tuple(divide(rows.table, name, categorical, first.columns) for name in spec.subgroups),
        baselines,
    )


def _inherited_exclusions(
    models: Sequence[RiskModel], table: Table, spec: EvaluationSpec
) -> tuple[Exclusion, ...]:
    """The exclusions from the models' training, so that each is judged on its own population."""
    if not spec.training_exclusions:
        return ()
    replaced, names = {rule.column for rule in spec.exclude}, {c.name for c in table.columns}
    trained = dict.fromkeys(rule for model in models for rule in model.exclude or ())
    rules = tuple(rule for rule in trained if rule.column not in replaced)
    for rule in rules:
        if rule.column not in names:
            fault = "and this data set has no such column"
        elif not len(table.exclude([rule])):
            fault = "which here leaves none"
        else:
            continue
        raise InputError(
            "training_exclusions",
            f"Training excluded rows by {rule.column!r}, {fault}. If these are the patients to"
            " judge the model on, set `training_exclusions` to false.",
        )
    return rules


def evaluate(
    candidates: Sequence[Candidate], table: Table, spec: EvaluationSpec, progress: Progress
) -> Evaluated:
    progress.begin("Scoring the cohort")
    read = read_evaluation([candidate.model for candidate in candidates], table, spec)
    judged, target = read.rows.outcome, read.rows.target
    outcome, horizons = target.events, judged.later_horizons
    assessments, prints = [], []
    for candidate, cases in zip(candidates, read.cases, strict=True):
        assessments.append(candidate.model.assess(cases))
        prints.append(fingerprints(cases.values, outcome))
        progress.reach(0.7 * len(assessments) / len(candidates))

    progress.begin("Weighing the evidence")
    model, cases, score = candidates[0].model, read.cases[0], assessments[0].score
    groups = read.rows.table.groups(read.group_column) if read.group_column else None
    probability, later_scores = model.scale.probability(score), assessments[0].later_scores
    is_stated = spec.follow_up and spec.follow_up.unit
    if judged.follow_up and not is_stated and is_same_event(model.outcome, judged):
        require_same_unit(target, judged.follow_up, float(probability.mean()))
    later = model.later.probabilities(later_scores, probability) if model.later else ()
    validation = Validation(
        target=target.until(max(horizons, default=target.horizon)),
        score=score,
        served=score,
        probability=probability,
        determined=assessments[0].rank > 0,
        scored_by=np.zeros(len(score), dtype=np.int64),
        fold=np.zeros(len(score), dtype=np.int64),
        forward=False,
        groups=with_copies(
            with_shared_keys(groups, read.rows.table),
            comparable(model.inputs, cases.values),
            read.rows.table,
        ),
        inflation=1.0,
        subgroups=read.subgroups,
        baselines=read.baselines,
        seen=np.sort(np.concatenate([candidates[0].validation.seen, prints[0]])),
        guards=model.vetting.guards(cases),
        places=read.rows.table.rows,
        later=tuple(map(LaterPredictions, horizons, later_scores, later)),
    )
    rivals = {
        rival.name: [found.score, *found.later_scores][
            horizon_for(rival.model.outcome, judged) or 0
        ]
        for rival, found in zip(candidates[1:], assessments[1:], strict=True)
    }
    titles = {
        rival.name: f"{rival.name}, which was trained to predict {_spelt(rival.model.outcome)}"
        for rival in candidates[1:]
        if not is_same_event(rival.model.outcome, judged)
    }
    compared = comparisons(validation, rivals, titles)
    for rival in compared:
        # Where the table renames or recodes a version's outcome, only its scores can show this.
        if rival["auroc"]["high"] < 0.5:
            raise _opposite(f"{rival['name']} ranks these patients backwards: it seems to predict")
    notes = [*read.rows.notes, *_unfamiliar(model, cases)]
    if (share := cases.untimely.mean()) >= UNFAMILIAR_SHARE:
        notes.append(
            f"{share:.0%} of the rows have no recent readings, or a decision much earlier or later"
            " in the record than training's. Check the keys, the decision and the unit of time."
        )
    if not is_same_event(model.outcome, judged):
        notes.append(f"{OTHER_EVENT} {_spelt(model.outcome)}, and is judged on {_spelt(judged)}.")
        model = replace(
            model, about=About(population=model.about.population).within(judged.follow_up)
        )
    effects = input_effects(model.scorer, model.scale, cases.values, score, model.ordinary)
    identifiers = (model.id_column, model.group_column)
    given = {
        "source": "evaluation",
        "outcome": judged.description,
        "method": None,
        "cohort": cohort_section(model, read.rows, cases.values, validation.groups),
        "sample_size": None,
        "comparisons": compared,
        "inputs": inputs_section(model, effects, cases.values),
        "timeline": timeline_section(
            model, validation, coded(model.inputs, cases.values), model.scorer.score
        ),
        "leaks": leaking_inputs(model.inputs, cases.values, target, identifiers),
        "overlap": [
            {"model": candidate.name} | overlap(candidate.validation.seen, own)
            for candidate, own in zip(candidates, prints, strict=True)
        ],
        "notes": notes,
    }
    report = complete_report(given, model, validation)
    progress.reach(1.0)
    return Evaluated(report, validation, read.exclude)


def _opposite(subject: str) -> InputError:
    return InputError(
        "opposite_outcomes",
        f"{subject} the opposite of this outcome, so the comparison would mean nothing. Check"
        " `positive`, or evaluate that version by itself.",
    )


def _spelt(outcome: Outcome) -> str:
    follow_up = outcome.follow_up
    within = f" within {follow_up.words(follow_up.horizons[0])}" if follow_up else ""
    return f"{listed(outcome.positive)} in {outcome.column!r}{within}"


def _unfamiliar(model: RiskModel, cases: Cases) -> list[str]:
    shares = model.vetting.unfamiliar(cases).mean(axis=0)
    return [
        f"In {share:.0%} of the texts of {wording.label}, most words are unknown to the model."
        if wording.input.reads_words
        else f"{share:.0%} of the values of {wording.label} are unlike any in training: check its"
        " unit or coding."
        for wording, share in zip(model.wordings, shares, strict=True)
        if share >= UNFAMILIAR_SHARE
    ]
