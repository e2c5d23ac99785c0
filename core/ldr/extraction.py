"""Trains an extractor from one learner, or from a blend of several."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import Ridge

from core.arrays import Coded, Floats, Ints
from core.inputs.encoder import MISSING, Encoder
from core.ldr.extractor import Extractor, joint
from core.ldr.labels import Labels
from core.ldr.layers import Affine
from core.ldr.learner import Learner, Setting, Trial
from core.ldr.linear import LinearLearner
from core.ldr.neighbours import neighbour_votes
from core.ldr.networks import ClassCalibration, Layered, calibrate
from core.ldr.rbf import RbfLearner
from core.ldr.validation import MOST_ROWS, BestSetting, LabelValidation
from core.maps.landmarks import leading_axes, sample_indices
from core.parallel import parallel_map
from core.progress import Progress

# Log-loss alone prefers a network that is unsure of unfamiliar rows to one that is right on them.
ERROR_WEIGHT = 10.0
BACKBONE_SPREAD = 0.7  # the backbone's spread in a blend, where two certain classes are 1 apart
COMPARED_ROWS = 1_000  # of each fold


@dataclass(frozen=True)
class Extraction:
    extractor: Extractor
    backbone: str  # the learner whose representation is used
    settings: dict[str, Setting]  # per learner
    uses_missingness: bool
    validation: LabelValidation
    probabilities: Floats  # on the validation's rows, by networks that had not seen them
    compared: Ints  # held-out rows
    votes: dict[str, Ints]  # on those rows, by space: "raw", "model", and each blended learner
    # Where the folds' networks put rows, in the extractor's coordinates.
    held_out: Floats  # the validation's rows
    learnt: list[Floats]  # each fold's training rows


@dataclass(frozen=True)
class _Features:
    """Encodes rows with an encoder fitted on a fold's training rows, or on all rows."""

    inputs: Coded
    uses_missingness: bool

    def encoder(self, rows: Ints) -> Encoder:
        encoder = Encoder.fit(self.inputs.take(rows))
        used = self.uses_missingness | (encoder.kinds != MISSING)
        return replace(encoder, gains=encoder.gains * used)

    def encode(self, encoder: Encoder, rows: Ints) -> Floats:
        return encoder.transform(self.inputs.values[rows]).astype(np.float64)

    def of_folds(self, validation: LabelValidation) -> list[tuple[Floats, Floats]]:
        encoders = [(self.encoder(fold.train), fold) for fold in validation.folds]
        return [(self.encode(e, fold.train), self.encode(e, fold.test)) for e, fold in encoders]


def fit_extractor(
    inputs: Coded, labels: Labels, learners: Mapping[str, Learner], seed: int, progress: Progress
) -> Extraction:
    validation = LabelValidation.plan(labels, seed, ERROR_WEIGHT)
    trying, comparing, fitting = progress.split([len(validation.folds), 0.5, 1.5])

    progress.begin("Trying settings")
    features = _Features(inputs, _missingness_helps(inputs, validation))
    encoded = features.of_folds(validation)
    trials = _try_settings(learners, encoded, validation, trying)
    choices = {name: validation.choose(trials[name]) for name in learners}
    names = _backbone_first(learners, choices)
    outputs = [choices[name].outputs for name in names]
    calibrations, _ = validation.calibrate(outputs)

    progress.begin("Comparing with the raw inputs")

    def networks_of(k: int) -> dict[str, Layered]:
        return {name: trials[name][k][choices[name].setting].network for name in names}

    def compare(k: int) -> tuple[Ints, dict[str, Ints]]:
        fold, (known, new) = validation.folds[k], encoded[k]
        asked = sample_indices(len(new), COMPARED_ROWS, seed)
        votes = _votes(networks_of(k), calibrations, known, labels.take(fold.train), new[asked])
        return fold.test[asked], votes

    compared, votes = zip(*parallel_map(compare, range(len(encoded))), strict=True)
    comparing.reach(1.0)

    progress.begin("Training on all rows")
    every_row = np.arange(len(labels))
    encoder = features.encoder(every_row)
    rows = features.encode(encoder, every_row)
    settings = {name: learners[name].settings[choices[name].setting] for name in names}
    networks = parallel_map(
        lambda name: next(learners[name].fit(rows, labels, [settings[name]], rows[:0])).network,
        names,
    )
    blend = None
    if len(networks) > 1:
        sample = sample_indices(len(rows), MOST_ROWS, seed)
        space = _joint_space([network.forward(rows[sample]) for network in networks], calibrations)
        blend = _fit_blend(space, labels.take(sample))
    extractor = Extractor(encoder, tuple(networks), calibrations, blend)
    aligned = [
        _aligned(
            networks_of(k),
            calibrations,
            *encoded[k],
            extractor.coordinates(inputs.values[fold.train]),
        )
        for k, fold in enumerate(validation.folds)
    ]
    fitting.reach(1.0)
    return Extraction(
        extractor=extractor,
        backbone=names[0],
        settings=settings,
        uses_missingness=features.uses_missingness,
        validation=validation,
        probabilities=calibrate(calibrations, outputs),
        compared=np.concatenate(compared),
        votes={space: np.vstack([fold[space] for fold in votes]) for space in votes[0]},
        held_out=np.vstack([new for _, new in aligned]),
        learnt=[known for known, _ in aligned],
    )


def _missingness_helps(inputs: Coded, validation: LabelValidation) -> bool:
    """Whether missingness flags lower the validation cost: they may mark a class or a batch."""
    if not np.isnan(inputs.values).any():
        return False

    def cost(uses_missingness: bool) -> float:
        encoded = _Features(inputs, uses_missingness).of_folds(validation)
        trials = _try_settings({"probe": LinearLearner(1)}, encoded, validation, Progress())
        return validation.choose(trials["probe"]).cost

    return cost(True) < cost(False)


def _try_settings(
    learners: Mapping[str, Learner],
    encoded: list[tuple[Floats, Floats]],
    validation: LabelValidation,
    progress: Progress,
) -> dict[str, list[list[Trial]]]:
    """Per learner and fold, a trial of each setting."""
    tasks = [(name, k) for name in learners for k in range(len(encoded))]
    parts = dict(zip(tasks, progress.split([1] * len(tasks)), strict=True))

    def run(task: tuple[str, int]) -> list[Trial]:
        name, k = task
        (known, new), learner = encoded[k], learners[name]
        labels = validation.labels.take(validation.folds[k].train)
        trials = list(learner.fit(known, labels, learner.settings, new))
        parts[task].reach(1.0)
        return trials

    done = dict(zip(tasks, parallel_map(run, tasks), strict=True))
    return {name: [done[name, k] for k in range(len(encoded))] for name in learners}


def _backbone_first(learners: Mapping[str, Learner], choices: dict[str, BestSetting]) -> list[str]:
    """The learners by cost, but RBF last: its representation only repeats its probabilities."""
    return sorted(
        learners, key=lambda name: (isinstance(learners[name], RbfLearner), choices[name].cost)
    )


def _votes(
    networks: dict[str, Layered],
    calibrations: tuple[ClassCalibration, ...],
    known: Floats,
    labels: Labels,
    new: Floats,
) -> dict[str, Ints]:
    rows = np.vstack([known, new])
    passes = [network.forward(rows) for network in networks.values()]
    spaces = {"raw": rows, "model": passes[0][0]}
    if len(networks) > 1:
        space = _joint_space(passes, calibrations)
        spaces["model"] = _fit_blend(space[: len(known)], labels)(space)
        spaces |= {name: own for name, (own, _) in zip(networks, passes, strict=True)}
    return {
        name: neighbour_votes(points[: len(known)], labels, points[len(known) :])
        for name, points in spaces.items()
    }


def _aligned(
    networks: dict[str, Layered],
    calibrations: tuple[ClassCalibration, ...],
    known: Floats,
    new: Floats,
    coordinates: Floats,
) -> tuple[Floats, Floats]:
    """A fold's training and held-out rows, turned to match the `coordinates` of the former."""
    rows = np.vstack([known, new])
    space = _joint_space([network.forward(rows) for network in networks.values()], calibrations)
    turned = Ridge(alpha=0.1).fit(space[: len(known)], coordinates).predict(space)
    turned = turned.reshape(len(rows), -1)
    return turned[: len(known)], turned[len(known) :]


def _joint_space(
    passes: list[tuple[Floats, Floats]], calibrations: tuple[ClassCalibration, ...]
) -> Floats:
    return joint(calibrate(calibrations, [outputs for _, outputs in passes]), passes[0][0])


def _fit_blend(space: Floats, labels: Labels) -> Affine:
    """The principal components of the joint space.

    The probabilities draw each class together, and the backbone keeps what lies within a class,
    which a later task may need.
    """
    backbone = space[:, sum(labels.sizes) :]
    spread = np.sqrt(backbone.var(axis=0).sum()) or 1.0
    scales = np.r_[
        np.repeat(np.sqrt(labels.weights / 2), labels.sizes),
        np.full(backbone.shape[1], BACKBONE_SPREAD / spread),
    ]
    weights = labels.row_weights()
    origin = weights @ space
    scaled = (space - origin) * scales
    axes = leading_axes((scaled.T * weights) @ scaled, backbone.shape[1])
    return Affine.centred(axes * scales, origin)
