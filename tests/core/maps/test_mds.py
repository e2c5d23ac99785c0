import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist, pdist
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import MDS

from core.maps.landmarks import CASES_PER_CENTRE, cell_centres
from core.maps.mds import Dissimilarities, fit_atlas, scale


def cloud(rows, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, 5)) * [3, 2, 1, 0.5, 0.5]


def obvious_stress(points, places, metric):
    given, distances = pdist(points), pdist(places)
    fraction, exponent = np.frexp(given)
    _, level = np.unique(np.ldexp(np.floor(fraction * 2**13), exponent), return_inverse=True)
    given = (np.bincount(level, given) / np.bincount(level))[level]  # Near equals are tied.
    if metric:
        fitted = given * np.linalg.lstsq(given[:, None], distances)[0]
    else:
        fitted = IsotonicRegression().fit_transform(given, distances)
    return np.linalg.norm(distances - fitted) / np.linalg.norm(distances)


@pytest.mark.parametrize("metric", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_stress_and_its_gradient(metric, tied):
    points = np.round(cloud(15) / 2) if tied else cloud(15)
    places = cloud(15, 1)[:, :2]
    pairs = Dissimilarities(points, metric=metric)
    assert pairs.stress(places) == pytest.approx(obvious_stress(points, places, metric))
    numeric = approx_fprime(places.ravel(), lambda flat: pairs.squared_stress(flat)[0], 1e-7)
    np.testing.assert_allclose(pairs.squared_stress(places.ravel())[1], numeric, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_stress_is_no_higher_than_scikit_learns(seed):
    points = cloud(80, seed)
    peer = MDS(metric_mds=False, n_init=1, init="classical_mds").fit_transform(points)
    assert obvious_stress(points, scale(points), False) <= obvious_stress(points, peer, False)


def test_only_the_nonmetric_map_undoes_a_monotone_distortion():
    flat = np.random.default_rng(0).random((40, 2))
    # These points lie apart by the square root of the flat ones' distances.
    centring = np.eye(40) - 1 / 40
    values, vectors = np.linalg.eigh(-0.5 * centring @ cdist(flat, flat) @ centring)
    points = vectors * np.sqrt(values.clip(0))
    assert np.corrcoef(pdist(flat), pdist(scale(points)))[0, 1] > 0.999
    assert obvious_stress(points, scale(points), False) < 0.01
    assert obvious_stress(points, scale(points, metric=True), True) > 0.15


@pytest.mark.parametrize("centres", [False, True])
def test_a_flat_cloud_keeps_its_distances(centres):
    turn = np.linalg.qr(cloud(5))[0][:2]
    known, new = cloud(600)[:, :2] @ turn, 1.5 * cloud(50, 1)[:, :2] @ turn
    atlas = fit_atlas(known, 0, centres=centres)
    np.testing.assert_allclose(pdist(atlas.place(new)), pdist(new), atol=0.05)


def test_a_case_is_placed_where_its_stress_is_least():
    atlas = fit_atlas(cloud(60), 0, centres=False)
    knots = np.linspace(0, atlas.reach, len(atlas.disparities))
    for case in 0.5 * cloud(5, 1):
        wanted = np.interp(cdist([case], atlas.landmarks.T)[0], knots, atlas.disparities)

        def stress(place, wanted=wanted):
            return ((cdist([place], atlas.places.T)[0] - wanted) ** 2).sum()

        least = minimize(stress, [0.0, 0.0]).fun
        assert stress(atlas.place(case[None])[0]) == pytest.approx(least, rel=1e-3)


def test_a_place_does_not_depend_on_the_other_cases():
    atlas, cases = fit_atlas(cloud(2000), 0), cloud(37, 1)
    alone = np.vstack([atlas.place(case[None]) for case in cases])
    assert (atlas.place(cases) == alone).all()


def test_reported_figures_are_those_of_cases_and_not_of_landmarks():
    cases = cloud(300)
    atlas = fit_atlas(cases, 0)
    places = atlas.place(cases)
    assert atlas.stress == pytest.approx(obvious_stress(cases, places, False))
    assert atlas.distance_correlation == pytest.approx(
        np.corrcoef(pdist(cases), pdist(places))[0, 1]
    )


@pytest.mark.parametrize("rows", [5, 23, 64, 333])
def test_each_centre_is_the_mean_of_enough_cases(rows):
    # The mean of some unit vectors shows which they were.
    members = cell_centres(np.eye(rows), 50, CASES_PER_CENTRE) > 0
    assert members.sum(axis=1).min() >= CASES_PER_CENTRE
    assert (members.sum(axis=0) == 1).all()


@pytest.mark.parametrize("centres", [False, True])
def test_an_atlas_says_whether_it_holds_cases(centres):
    cases = cloud(200)
    atlas = fit_atlas(cases, 0, centres=centres)
    assert atlas.holds_cases == (cdist(atlas.landmarks.T, cases).min() < 1e-9) == (not centres)


@pytest.mark.parametrize("centres", [False, True])
@pytest.mark.parametrize(
    "cases",
    [cloud(1), cloud(2), cloud(7), cloud(50)[:, :1], np.ones((40, 3)), np.eye(3).repeat(9, 0)],
)
def test_degenerate_clouds_still_give_a_finite_map(cases, centres):
    atlas = fit_atlas(cases, 0, centres=centres)
    assert np.isfinite(atlas.place(np.vstack([cases, cases + 1]))).all()
    assert np.isfinite([atlas.stress, atlas.distance_correlation]).all()
