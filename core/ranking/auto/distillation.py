"""What the members learn from: the outcome alone, or that and what the extra tasks add to it.

The extra tasks teach twice. They are further outputs of the nets, as in the paper. And a teacher
that sees them gives each training row a risk between 0 and 1: the paper's benevolent spirit.
Targets are made from one fold's training rows only, so no tested row reaches any teacher.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from core.arrays import Coded, Flags, Floats, Ints
from core.inputs.encoder import MISSING
from core.ranking.auto.additive import Additive, Grouping, fit_additive
from core.ranking.auto.encoding import Encoded, bounded_encoder, encode
from core.ranking.auto.labels import soft_labels
from core.ranking.auto.words import with_word_scores
from core.ranking.cohort import Cohort
from core.ranking.net.heads import Head, task_heads

ADDITIVE_ROWS = 100_000  # more would hardly change a model of so few coefficients
TEACHER_PIECES = 3
TEACHER_FEATURES = 300
TEMPERATURE = 2.0  # softens the teacher, so that the order of low risks is learned too
HALF_TRUST = 600  # the events at which the outcome and the teacher have equal shares


@dataclass(frozen=True)
class Distillation:
    encoded: Encoded
    labels: Floats  # the outcomes, softened where they took time
    events: int  # the size of the smaller class
    additive: Additive  # of log-odds less the cohort's, on `encoded.matrix`
    teacher: Floats | None = None  # each row's log-odds, given its extra tasks too
    tasks: tuple[Head, ...] = ()

    def targets(self, least_outcome_share: float = 0.0) -> Floats:
        """The teacher's chances, mixed with more of the outcome as events grow plentiful."""
        if self.teacher is None:
            return self.labels
        share = max(least_outcome_share, self.events / (self.events + HALF_TRUST))
        return np.asarray(share * self.labels + (1 - share) * expit(self.teacher))

    def relevance(self) -> Floats:
        """For each feature, how much its column matters, where the average input has 1.

        A series is one input, whose columns share what it has.
        """
        sources, series = self.encoded.encoder.sources, self.encoded.series
        by_column = np.bincount(sources, self.additive.importances[: len(sources)]) + 1e-9
        inputs = len(np.unique(np.where(series, -series, sources)))
        return np.asarray(by_column[sources] / (by_column[np.unique(sources)].sum() / inputs))


def prepare_distillations(cohort: Cohort, seed: int) -> tuple[Distillation, ...]:
    """The targets without extra tasks and, if the cohort has any, those with them."""
    encoded, outcome = encode(cohort, seed), cohort.outcome
    rows = sample_rows(outcome, ADDITIVE_ROWS, seed)
    if cohort.inputs.texts:
        without_words = soft_labels(encoded, cohort.target, rows)
        encoded = with_word_scores(encoded, cohort.inputs, without_words, cohort.design, seed)
    grouping, labels = Grouping.of_matrix(encoded), soft_labels(encoded, cohort.target, rows)
    matrix = encoded.matrix[rows] if len(rows) < len(cohort) else encoded.matrix
    events = int(min(outcome.sum(), (cohort.target.known & ~outcome).sum()))
    sampled_odds = logit(labels[rows].mean())

    def student(targets: Floats, scale: float) -> Additive:
        fit = fit_additive(matrix, targets, grouping)
        intercept = (fit.intercept - logit(targets.mean())) * scale
        return Additive(fit.coefficients * scale, intercept, fit.importances)

    plain = Distillation(encoded, labels, events, student(labels[rows], 1.0))
    if not cohort.tasks.levels:
        return (plain,)
    tasks = task_heads(cohort.tasks, 1.0)
    if not tasks:
        return plain, plain
    teacher = _teach(encoded, grouping, tasks, labels, rows) - sampled_odds
    softened = student(expit(sampled_odds + teacher[rows] / TEMPERATURE), TEMPERATURE)
    return plain, Distillation(
        encoded, labels, events, softened, teacher + logit(labels.mean()), tuple(tasks)
    )


def sample_rows(outcome: Flags, most: int, seed: int) -> Ints:
    """At most so many rows, in order. The smaller class is the last to lose any."""
    if len(outcome) <= most:
        return np.arange(len(outcome))
    random = np.random.default_rng(seed)
    smaller, larger = sorted((np.flatnonzero(outcome), np.flatnonzero(~outcome)), key=len)
    kept = random.permutation(smaller)[: max(most // 10, most * len(smaller) // len(outcome))]
    return np.sort(np.r_[kept, random.permutation(larger)[: most - len(kept)]])


def _teach(
    encoded: Encoded, grouping: Grouping, tasks: list[Head], labels: Floats, rows: Ints
) -> Floats:
    """Every row's log-odds from its inputs and extra tasks, by a model fitted to `rows`."""
    levels = tuple(head.levels if head.kind == "category" else 0 for head in tasks)

    def later(part: Ints) -> Floats:
        return np.column_stack([head.targets[part] for head in tasks]).astype(np.float64)

    known = Coded(later(rows), levels)
    encoder = bounded_encoder(known, labels[rows], TEACHER_PIECES, TEACHER_FEATURES)
    # A later value is often missing because the patient died, which would teach nothing new.
    encoder = encoder.take(np.flatnonzero(encoder.kinds != MISSING))

    def matrix(part: Ints) -> np.ndarray:
        return np.hstack((encoded.matrix[part], encoder.transform(later(part))))

    fit = fit_additive(matrix(rows), labels[rows], grouping.beside(Grouping.of(encoder)))
    parts = np.array_split(np.arange(len(labels)), len(labels) // ADDITIVE_ROWS + 1)
    coefficients = fit.coefficients.astype(np.float32)
    scores = np.concatenate([matrix(part) @ coefficients for part in parts], dtype=np.float64)
    return scores + fit.intercept
