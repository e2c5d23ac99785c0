import numpy as np
import pytest
from scipy.ndimage import gaussian_laplace

from core.examples import fractals
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from core.tables.table import Exclusion
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from tests.core.ldr.grids import table_of


@pytest.fixture(scope="module")
def frame():
    return fractals.fractal_table()


def test_escape_times_follow_quaternion_multiplication():
    def matrix(a, b, c, d):
        return np.array([[a + b * 1j, c + d * 1j], [-c + d * 1j, a - b * 1j]])

    image, constant = fractals.julia_image(-0.7, 0.15, 0.05), matrix(-0.7, 0, 0.15, 0.05)
    xs, ys = np.linspace(-2, 2, 256), np.linspace(1.5, -1.5, 256)
    for y, x in np.random.default_rng(0).integers(40, 216, size=(100, 2)):
        q, steps = matrix(xs[x], ys[y], fractals.ZJ, 0), 0
        while steps < 150 and np.linalg.det(q).real <= 64:
            q, steps = q @ q + constant, steps + 1
        assert image[y, x] == steps


def test_equalisation_gives_each_pixel_its_place_in_the_order():
    assert fractals.equalise(np.array([[90, 1], [1, 7]])).tolist() == [[1, 0.5], [0.5, 0.75]]


def test_fields_sample_the_laplacian_of_a_gaussian():
    image = np.random.default_rng(0).random((256, 256))
    expected = gaussian_laplace(image - 0.5, 0.6, radius=4)[6:254:9, 6:254:9].ravel()
    np.testing.assert_allclose(fractals.receptive_fields(image), expected, atol=0.03)
    np.testing.assert_allclose(fractals.receptive_fields(np.ones((256, 256))), 0, atol=1e-12)


def test_the_table_has_the_papers_design(frame):
    assert frame.select(fractals.FIELD_NAMES).unique().shape == (126, 784)
    assert frame["class"].value_counts()["count"].to_list() == [7] * 18
    assert dict(frame["split"].value_counts().iter_rows()) == {"train": 72, "test": 54}
    board = frame["dichotomy"].to_numpy().reshape(3, 6, 7)
    assert (board[1:] != board[:-1]).all()
    assert (board[:, 1:] != board[:, :-1]).all()


@pytest.mark.slow
def test_the_example_jobs_beat_the_raw_fields_on_unseen_images(frame, tmp_path):
    table, (first, second) = table_of(frame, tmp_path), fractals.fractal_jobs()

    def rules(given):
        return tuple(Exclusion(rule["column"], tuple(rule["in"])) for rule in given)

    extractor = LdrSpec(
        inputs=tuple(first["inputs"]),
        labels=tuple(LabelSpec(**label) for label in first["labels"]),
        exclude=rules(first["exclude"]),
        group_column=first["group_column"],
    )
    classifier = TransferSpec(
        label=second["label"], holdout=rules(second["holdout"]), group_column=second["group_column"]
    )
    base = train_ldr_model(table, extractor, Progress()).model
    section = train_transfer_model(table, classifier, base, Progress()).report["transfer"]
    error = section["comparison"]["error"]
    assert error["representation"]["estimate"] < error["raw"]["estimate"] / 2
    assert not section["extractor_overlap"]["found"]
