"""A risk job from end to end: cross-fit, calibrate, cut the bands, and write the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Ints, Json
from core.errors import InputError
from core.evidence.discrimination import shared_training_inflation
from core.evidence.effects import importance, input_effects
from core.evidence.histograms import Histograms
from core.evidence.intervals import Sampling
from core.evidence.logistic import logistic_out_of_fold
from core.evidence.ordinary import ordinary_values
from core.evidence.overlap import fingerprints
from core.evidence.sample_size import parameter_count
from core.evidence.scale_fitting import cross_fitted_probability, fit_scale
from core.evidence.served import Served, estimate_served
from core.evidence.tails import Tails, WindowTails, with_unfollowed
from core.inputs.kinds.base import Input
from core.inputs.kinds.series import NumberSeries
from core.inputs.texts import text_inputs
from core.maps.atlas import Atlas
from core.maps.mds import fit_atlas
from core.progress import Progress
from core.ranking.contract import CrossFit, RiskMethod
from core.ranking.registry import METHODS
from core.ranking.scorer import Scorer, find_embedder
from core.risk.abstention import Abstention
from core.risk.alarming_words import AlarmingWords
from core.risk.bands import Bands, fit_bands
from core.risk.cohort import RiskCohort, build_cohort
from core.risk.competing_fitting import fit_competing
from core.risk.frequencies import Frequencies
from core.risk.horizon_fitting import fit_later
from core.risk.model import DriftReference, RiskModel
from core.risk.narrowing import narrowed, unread_red_flags
from core.risk.report.training import training_report
from core.risk.serving import as_served
from core.risk.spec import RiskSpec
from core.risk.validation import Validation
from core.risk.wording import Wording
from core.tables.sketch import RowSketch
from core.tables.table import Table

MOST_POINTS = 20_000
EVIDENCE_SHARE = 0.12  # of one cross-fit's time, for the progress bar


@dataclass(frozen=True)
class TrainedRisk:
    model: RiskModel
    report: Json
    validation: Validation
    points: pl.DataFrame | None  # x, y, probability, outcome


def make_method(spec: RiskSpec) -> RiskMethod:
    if spec.method not in METHODS:
        raise InputError(
            "unknown_method", f"There is no method {spec.method!r}. Use {', '.join(METHODS)}."
        )
    method: RiskMethod = METHODS[spec.method](metric=spec.metric, seed=spec.seed)
    known = sorted(method.options())
    for name in spec.options:
        if name not in known:
            raise InputError(
                "unknown_option",
                f"The method {spec.method!r} has no option {name!r}. It has: {', '.join(known)}.",
            )
    method.set_params(**spec.options)
    return method


def train_risk_model(table: Table, spec: RiskSpec, progress: Progress) -> TrainedRisk:
    return train_with_method(table, spec, make_method(spec), progress)


def train_with_method(
    table: Table,
    spec: RiskSpec,
    method: RiskMethod,
    progress: Progress,
    inputs: tuple[Input, ...] | None = None,
) -> TrainedRisk:
    """As `train_risk_model`, for a method outside the registry. `spec.method` only names it."""
    progress.begin("Reading the cohort")
    built = build_cohort(table, spec, inputs)
    cohort = built.cohort
    wants_twin = spec.compare_without_extra_tasks and bool(cohort.tasks.levels)
    later = built.rows.outcome.later_horizons
    method, last_method = method.for_two_horizons() if later else (method, method)
    shares = [1.0, 0.7 * wants_twin, 0.5 * bool(later), EVIDENCE_SHARE]
    learning, twinning, extending, judging = progress.split(shares)

    progress.begin("Training")
    fit = method.cross_fit(cohort, built.folds, learning)
    learning.reach(1.0)
    rivals: dict[str, Floats] = {}
    if wants_twin and fit.without_tasks is not None:
        rivals["without_extra_tasks"] = fit.without_tasks
    elif wants_twin:
        progress.begin("Training again without the extra tasks")
        twin = method.cross_fit(cohort.without_tasks(), built.folds, twinning)
        rivals["without_extra_tasks"] = twin.out_of_fold
    twinning.reach(1.0)
    last = None
    if later:
        progress.begin("Training for the last horizon")
        last = last_method.cross_fit_like(fit, cohort.at(later[-1]), built.folds, extending)
    extending.reach(1.0)

    progress.begin("Weighing the evidence")
    rivals = {"logistic": logistic_out_of_fold(cohort, built.folds, spec.seed)} | rivals
    judging.reach(0.3)
    with threadpool_limits(1, user_api="blas"):  # Its threads only slow these small solves.
        trained = _finish(built, spec, fit, last, rivals, judging.reach)
    progress.reach(1.0)
    return trained


def _finish(
    offered: RiskCohort,
    spec: RiskSpec,
    fit: CrossFit,
    last: CrossFit | None,
    rivals: dict[str, Floats],
    reach: Callable[[float], None],
) -> TrainedRisk:
    fits = [fit, last] if last else [fit]
    built, (scorer, *last_scorer) = narrowed(offered, spec, fits)
    cohort, forward = built.cohort, spec.time_column is not None
    values, lead = cohort.inputs.values, cohort.inputs.lead
    fold = np.full(len(cohort), -1)
    for k, part in enumerate(built.folds):
        fold[part.test] = k
    tested = np.flatnonzero(fold >= 0)
    horizons = built.rows.outcome.later_horizons
    target = cohort.target.take(tested).until(max(horizons, default=cohort.target.horizon))
    outcome, score = target.events, fit.out_of_fold[tested]
    held_out = values if len(tested) == len(cohort) else values[tested]
    # The folds' models may read inputs that the served one left out.
    whole = held_out if built is offered else offered.cohort.inputs.values[tested]
    served = _served(fit, tested, whole, spec.seed)
    sampling = Sampling(censoring=target.censoring(score))
    weights = sampling.weights(len(tested))
    scale = fit_scale(served.scores, outcome, weights, served.reliability)
    ordinary = ordinary_values(cohort.inputs)
    effects = input_effects(scorer, scale, held_out, score, ordinary)
    validation = Validation(
        target=target,
        score=score,
        served=served.scores,
        probability=cross_fitted_probability(
            fit_scale, score, outcome, fold[tested], forward, sampling
        ),
        determined=np.ones(len(tested), dtype=bool),  # until there is a model to ask
        scored_by=fold[tested],
        fold=fold[tested],
        forward=forward,
        groups=None if cohort.groups is None else cohort.groups[tested],
        inflation=shared_training_inflation(
            outcome, score, parameter_count(offered.cohort.inputs), weights
        ),
        subgroups=tuple(subgroups.take(tested) for subgroups in built.subgroups),
        seen=fingerprints(values, cohort.outcome),
        baselines=tuple(baseline.take(tested) for baseline in built.baselines),
    )
    later = None
    if last:
        both = (served, _served(last, tested, whole, spec.seed))
        later, validation = fit_later(
            validation, horizons, last_scorer[0], last.out_of_fold[tested], both
        )
    reach(0.6)

    risk, texts = scale.probability(served.scores), text_inputs(built.inputs)
    atlas, points = _map(scorer, held_out, risk, validation, spec.seed)
    by_input = Histograms.of_inputs(lead, ordinary)
    by_score = Histograms.of_numbers(served.scores)
    always_known = np.array([item.always_known for item in built.inputs])
    tails, window_tails = _tails(built, held_out, served.scores)
    unread = {item.name for item in offered.inputs} - {item.name for item in built.inputs}
    model = RiskModel(
        inputs=built.inputs,
        id_column=built.id_column,
        group_column=built.group_column,
        outcome=built.rows.outcome,
        exclude=built.exclude,
        about=spec.about.within(spec.follow_up),
        columns={name: about for name, about in spec.columns.items() if name not in unread},
        scorer=scorer,
        scale=scale,
        bands=Bands.uncut(spec.bands, built.inputs),
        abstention=Abstention.fit(np.isnan(lead.values), importance(effects), always_known),
        tails=tails,
        window_tails=window_tails,
        ordinary=ordinary,
        reference=DriftReference(
            by_input,
            by_score,
            by_input.count(lead.values),
            by_score.count(served.scores[:, None]),
            *Frequencies(built.inputs).fit(values),
        ),
        training_rows=RowSketch.of(values),
        atlas=atlas,
        later=later,
        competing=fit_competing(built.rows, cohort, spec.columns, spec.seed),
        alarming=tuple(
            AlarmingWords.fit(texts[columns.input].vocabulary, columns, held_out, risk)
            for columns in cohort.inputs.texts
        ),
        unread_inputs=tuple(
            Wording.of(item, spec.columns).label for item in offered.inputs if item.name in unread
        ),
        unread_red_flags=unread_red_flags(offered, spec, unread),
    )
    validation = as_served(model, validation, built.rows.table.take(tested))
    model = replace(model, bands=fit_bands(model.bands, validation, scale))
    reach(0.75)
    rival_scores = {name: scores[tested] for name, scores in rivals.items()}
    report = training_report(model, validation, built, offered, spec, fit, effects, rival_scores)
    return TrainedRisk(model, report, validation, points)


def _served(fit: CrossFit, tested: Ints, values: Floats, seed: int) -> Served:
    score = fit.out_of_fold[tested]
    if not np.isfinite(score).all():
        raise InputError("diverged", "Training gave scores that are not finite. Check `options`.")
    members = [member.score for member in fit.members]
    return estimate_served(fit.scorer.score, members, values, score, seed)


def _tails(built: RiskCohort, values: Floats, scores: Floats) -> tuple[Tails, WindowTails | None]:
    """`values` are the tested rows. Only a patient whose outcome is known can vouch for a value."""
    cohort = built.cohort
    known = cohort if cohort.target.known.all() else cohort.take(cohort.target.known.nonzero()[0])
    tails = Tails.fit(known.inputs.lead, known.outcome, scores, values[:, : len(built.inputs)])
    window_tails = None
    if measured := [k for k, item in enumerate(built.inputs) if isinstance(item, NumberSeries)]:
        safest = values[scores <= np.median(scores)]
        window_tails = WindowTails.fit(known.inputs, measured, known.outcome, safest)
    return with_unfollowed(tails, cohort.inputs.lead, cohort.target), window_tails


def _map(
    scorer: Scorer, values: Floats, probability: Floats, validation: Validation, seed: int
) -> tuple[Atlas | None, pl.DataFrame | None]:
    embedder = find_embedder(scorer)
    if embedder is None:
        return None, None
    known = np.flatnonzero(validation.target.known)
    rows: Ints = np.random.default_rng(seed).permutation(known)[:MOST_POINTS]
    coordinates = embedder.coordinates(values[rows])
    atlas = fit_atlas(coordinates, seed)
    x, y = atlas.place(coordinates).T
    points = {"x": x, "y": y, "probability": probability[rows], "outcome": validation.outcome[rows]}
    return atlas, pl.DataFrame(points)
