"""Whether a cohort is large enough for its inputs (Riley et al., Stat Med 2019;38:1276)."""

import math

import numpy as np
from scipy.special import xlogy

from core.arrays import Coded, Flags, Floats, Json

SHRINKAGE = 0.9
MARGIN = 0.05


def parameter_count(inputs: Coded) -> int:
    """A regression's parameters: one for a number, and one fewer than its levels for a category."""
    return sum(max(1, levels - 1) for levels in inputs.levels) - int(inputs.packed.sum())


def cox_snell(outcome: Flags, probability: Floats, weights: Floats | None = None) -> float:
    fitted = np.average(np.log(np.where(outcome, probability, 1 - probability)), weights=weights)
    null = _null_log_likelihood(float(np.average(outcome, weights=weights)))
    return max(0.0, 1 - math.exp(2 * (null - fitted)))


def riley_criteria(
    rows: int, rate: float, parameters: int, r_squared: float, seen: float = 1.0
) -> Json:
    """The rows that each criterion needs; None where the model explains too little to say.

    `seen` is the share of the events that censoring did not hide.
    """
    most = 1 - math.exp(2 * _null_log_likelihood(rate))

    def rows_for(shrinkage: float) -> int | None:
        if r_squared < 1e-4:
            return None
        return math.ceil(parameters / seen / ((shrinkage - 1) * math.log1p(-r_squared / shrinkage)))

    needs = {
        "for_shrinkage": rows_for(SHRINKAGE),
        "for_optimism": rows_for(max(SHRINKAGE, r_squared / (r_squared + MARGIN * most))),
        "for_event_rate": math.ceil((1.96 / MARGIN) ** 2 * rate * (1 - rate) / seen),
    }
    known = [need for need in needs.values() if need is not None]
    needed = max(known) if len(known) == len(needs) else None
    return {
        "parameters": parameters,
        "events_per_parameter": rows * rate * seen / parameters,
        "r_squared": r_squared,
        **needs,
        "rows_needed": needed,
        "enough": needed is not None and rows >= needed,
    }


def _null_log_likelihood(rate: float) -> float:
    return float(xlogy(rate, rate) + xlogy(1 - rate, 1 - rate))
