"""Inputs that come with further columns, as the summaries of timed readings do."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from core.arrays import Coded
from core.inputs.encoder import MISSING
from core.ranking.auto.distillation import prepare_distillations
from core.ranking.auto.encoding import encode, is_piece
from core.ranking.cohort import Cohort
from core.targets.target import Target

SERIES = 20
SUMMARIES = ("lowest", "highest", "mean", "change", "spread")


def simulate(rows, seed):
    """A flat input and some series, of which the first three matter, each by its true level."""
    random = np.random.default_rng(seed)
    levels = random.normal(size=(rows, SERIES, 1))
    columns = random.normal(size=(rows, SERIES, 1 + len(SUMMARIES)))
    columns[:, :, :4] += levels
    columns[random.random((rows, SERIES)) < 0.1] = np.nan
    values = np.hstack(
        (random.normal(size=(rows, 1)), columns[:, :, 0], columns[:, :, 1:].reshape(rows, -1))
    )
    further = tuple((1 + k, summary) for k in range(SERIES) for summary in SUMMARIES)
    outcome = random.random(rows) < expit(levels[:, :3, 0].sum(axis=1) - 1.5)
    return Cohort(
        Coded(values, (0,) * values.shape[1], further), Target.of(outcome), Coded.empty(rows)
    )


def test_a_series_has_one_missing_flag_and_bends_only_its_latest_value_and_its_mean():
    cohort = simulate(300, 0)
    encoded = encode(cohort, 0)
    encoder = encoded.encoder
    names = np.array(["own"] * (1 + SERIES) + [name for _, name in cohort.inputs.further])
    assert encoder.sources[encoder.kinds == MISSING].tolist() == list(range(1, 1 + SERIES))
    assert set(names[encoder.sources[is_piece(encoder)]]) == {"own", "mean"}
    owners = cohort.inputs.owners[encoder.sources]
    np.testing.assert_array_equal(encoded.series, np.where(owners, owners + 1, 0))


def test_a_category_of_many_levels_gets_its_rate_beside_further_columns():
    cohort = simulate(1500, 0)
    cohort.inputs.values[:, 0] = np.arange(1500) % 100
    inputs = replace(cohort.inputs, levels=(100, *cohort.inputs.levels[1:]))
    encoded = encode(replace(cohort, inputs=inputs), 0)
    is_rate = encoded.encoder.sources == len(inputs.levels)
    assert is_rate.any()
    assert not encoded.series[is_rate].any()
    assert (encoded.encoder.kinds == MISSING).sum() == SERIES
    assert encoded.features.by_feature(inputs.values).shape == (len(encoded.encoder), 1500)


def test_the_series_that_matter_are_the_most_relevant_and_a_series_counts_as_one_input():
    (lesson,) = prepare_distillations(simulate(600, 1), 0)
    _, firsts = np.unique(lesson.encoded.encoder.sources, return_index=True)
    by_input = np.bincount(lesson.encoded.series[firsts], lesson.relevance()[firsts])
    assert set(np.argsort(-by_input)[:3]) == {2, 3, 4}
    np.testing.assert_allclose(by_input.sum(), 1 + SERIES)
