import numpy as np
import pytest

from core.evidence.served import estimate_served

VALUES = np.random.default_rng(0).standard_normal((5000, 7))
MEMBERS = [lambda values, k=k: values[:, 0] + 0.6 * values[:, k] for k in range(1, 6)]


def average(values):
    return np.mean([member(values) for member in MEMBERS], axis=0)


def as_noisy_as_a_member(values):
    return 2 * (values[:, 0] + 0.6 * values[:, 6]) + 1


@pytest.mark.parametrize(
    ("score", "reliability"),
    [(average, np.sqrt((1 + 0.36 / 5) / 1.36)), (as_noisy_as_a_member, 1.0)],
)
def test_scores_take_the_served_spread_and_only_removed_noise_counts(score, reliability):
    out_of_fold = np.choose(np.arange(5000) % 5, [member(VALUES) for member in MEMBERS])
    served = estimate_served(score, MEMBERS, VALUES, out_of_fold, seed=0)
    shares, wanted = [0.05, 0.3, 0.5, 0.9], score(VALUES)
    assert np.quantile(served.scores, shares) == pytest.approx(
        np.quantile(wanted, shares), abs=0.06 * wanted.std()
    )
    assert served.reliability == pytest.approx(reliability, abs=0.025)
