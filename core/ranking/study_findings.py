"""What a study's trials show: the gain from extra tasks, and its worth in patients."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import t as student

from core.arrays import Floats, Json


@dataclass(frozen=True)
class Gain:
    """How much lower one error is than another in the same trials, with its 95% interval."""

    estimate: float
    low: float
    high: float

    @classmethod
    def between(cls, before: Floats, after: Floats, overlap: float) -> "Gain":
        """`overlap` is the share of the cohort that each trial trains on.

        Trials redraw the same patients, so more of them cannot average away what is peculiar to
        this cohort. The variance keeps that share of one trial's, however many are run.
        """
        gains = before - after
        spread = gains.std(ddof=1) * np.sqrt(1 / len(gains) + overlap)
        mean, margin = float(gains.mean()), float(student.ppf(0.975, len(gains) - 1) * spread)
        return cls(mean, mean - margin, mean + margin)


def mean_and_error(errors: Floats) -> Json:
    return {
        "mean": float(errors.mean()),
        "standard_error": float(errors.std(ddof=1) / np.sqrt(len(errors))),
    }


def worth(sizes: Sequence[int], single_task: Floats, size: int, gain: Gain) -> Json:
    """The further patients, as a share of `size`, that would give single-task learning the gain.

    A figure is None where the gain is not clear of noise, or the curve never falls that far.
    """
    curve = isotonic_regression(single_task, increasing=False).x
    start = sizes.index(size)

    def more_patients(drop: float) -> float | None:
        target = curve[start] - drop
        reached = np.flatnonzero(curve < target)
        if gain.low <= 0 or not len(reached):
            return None
        after = reached[0]
        along = (curve[after - 1] - target) / (curve[after - 1] - curve[after])
        return float(sizes[after - 1] * (sizes[after] / sizes[after - 1]) ** along / size - 1)

    estimate = more_patients(gain.estimate)
    if gain.low > 0:
        verdict = "off_the_curve" if estimate is None else "helps"
    else:
        verdict = "harms" if gain.high < 0 else "within_noise"
    return {
        "verdict": verdict,
        "estimate": estimate,
        "low": more_patients(gain.low),
        "high": more_patients(gain.high),
        "curve_ends_at": sizes[-1] / size - 1,
    }


def conclude(point: Json, over_shuffled: Gain) -> Json:
    """The study's answer, from one point of the curve against size and its control."""
    found, base = point["worth"], point["single_task"]["mean"]
    share = abs(point["gain"]["estimate"]) / base if base else None
    by = "" if share is None else f" by {share:.1%}"
    start = f"With {point['size']:,} training rows, the extra tasks"
    verdict = found["verdict"]
    if verdict == "within_noise":
        text = f"{start} make no difference to the error that is clear of noise."
    elif verdict == "harms":
        text = f"{start} raise the error{by}."
    elif over_shuffled.low <= 0:
        verdict = "no_better_than_shuffled"
        text = (
            f"{start} cut the error{by}, but not clearly more than when they are shuffled among"
            " the patients, so the gain may not come from what they measure."
        )
    else:
        text = f"{start} cut the error{by}. {_in_patients(found)}"
    more_patients = found["estimate"] if verdict == "helps" else None
    return {"verdict": verdict, "more_patients": more_patients, "text": text}


def _in_patients(found: Json) -> str:
    estimate, low, high, end = (found[key] for key in ("estimate", "low", "high", "curve_ends_at"))
    if estimate is not None:
        upper = f"over {end:.0%}" if high is None else f"{high:.0%}"
        return f"They are worth {estimate:.0%} more patients (95% interval {low:.0%} to {upper})."
    if not end:
        return "No larger size was tried, so that cannot be told in patients."
    at_least = (
        "" if low is None else f" Allowing for noise, they are worth at least {low:.0%} more."
    )
    return f"Without them, even {end:.0%} more patients, the most tried, gain less.{at_least}"
