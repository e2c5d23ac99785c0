from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from core.arrays import UNSEEN, Coded
from core.inputs import encoder as module
from core.inputs.encoder import CLIP, MATCH, MISSING, PLACE, SCALED, Encoder, thin_features


def table(seed=0, rows=500):
    random = np.random.default_rng(seed)
    values = np.column_stack(
        (
            random.lognormal(size=rows),
            random.integers(5, size=rows),
            random.integers(2, size=rows) * 7.0,
            random.integers(2, size=rows),
            (random.random(rows) < 0.05) * random.poisson(3, rows),
        )
    )
    values[random.random(values.shape) < 0.1] = np.nan
    return Coded(values, (0, 5, 0, 2, 0))


def slow_feature(encoder, j, x):
    kind, z = encoder.kinds[j], (x - encoder.starts[j]) / encoder.widths[j]
    if kind == MISSING:
        raw = float(np.isnan(x))
    elif np.isnan(x) or (kind in (MATCH, PLACE) and x == UNSEEN):
        return 0.0
    elif kind == MATCH:
        raw = float(z == 0)
    else:
        raw = z / np.sqrt(1 + (z / CLIP) ** 2) if kind == SCALED else np.clip(z, 0, 1)
    return (raw - encoder.means[j]) * encoder.gains[j]


@pytest.mark.parametrize("pieces", [0, 4])
def test_matches_the_slow_reference(pieces):
    encoder, values = Encoder.fit(table(), pieces), table(seed=1).values
    values[::7, [1, 3]] = UNSEEN
    values[::5, 0] = -1.0  # a number, not an unseen category
    expected = [
        [slow_feature(encoder, j, row[source]) for j, source in enumerate(encoder.sources)]
        for row in values
    ]
    np.testing.assert_allclose(encoder.transform(values), expected, atol=1e-5)


def test_features_are_centred_and_each_input_has_some_that_vary():
    encoder = Encoder.fit(table(), pieces=4)
    features = encoder.transform(table().values)
    np.testing.assert_allclose(features.mean(axis=0), 0, atol=1e-5)
    assert features.std(axis=0).min() > 0.05
    assert set(encoder.sources[encoder.kinds != MISSING]) == set(range(5))


def test_an_entry_error_neither_flattens_the_rest_nor_escapes_the_clip():
    ages = np.append(np.random.default_rng(0).normal(60, 15, 300), 65511)[:, None]
    features = Encoder.fit(Coded(ages, (0,))).transform(np.vstack((ages, [[np.inf], [-1e308]])))
    assert features[:300].std() > 0.7
    assert np.abs(features).max() < CLIP + 0.2


def test_units_do_not_matter():
    celsius = table()
    fahrenheit = Coded(celsius.values * [1.8, 1, 1, 1, 1] + [32, 0, 0, 0, 0], celsius.levels)
    first, second = (Encoder.fit(c, 4).transform(c.values) for c in (celsius, fahrenheit))
    np.testing.assert_allclose(first, second, atol=1e-5)


def test_only_the_commonest_categories_get_features():
    codes = np.r_[np.repeat(np.arange(200), 3), np.full(50, 199), 200][:, None].astype(float)
    encoder = Encoder.fit(Coded(codes, (201,)))
    assert len(encoder) == module.MOST_CATEGORIES
    assert 199 in encoder.starts
    assert 200 not in encoder.starts


def test_refuses_arrays_that_would_be_read_out_of_bounds():
    encoder = Encoder.fit(table())
    with pytest.raises(ValueError, match="3 inputs"):
        encoder.transform(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="disagree"):
        replace(encoder, means=encoder.means[:-1])
    with pytest.raises(ValueError, match="disagree"):
        replace(encoder, sources=encoder.sources[::-1])


@pytest.mark.parametrize("rows", [60, 2000])
def test_thin_features_are_those_that_few_of_all_the_rows_set_apart(rows, monkeypatch):
    coded = table(rows=rows)
    encoder = Encoder.fit(coded, 4)
    monkeypatch.setattr(module, "SAMPLE_ROWS", 500)
    apart = []
    for feature, source, kind in zip(
        encoder.transform(coded.values).T, encoder.sources, encoder.kinds, strict=True
    ):
        counted = feature[(kind == MISSING) | ~np.isnan(coded.values[:, source])].tolist()
        apart.append(len(counted) - max(Counter(counted).values()))
    for fewest in (10, min(apart) + 1, max(apart)):
        np.testing.assert_array_equal(thin_features(encoder, coded, fewest), np.less(apart, fewest))
