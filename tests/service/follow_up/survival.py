"""scikit-survival's figures for some patients. It runs in an environment of its own."""

import json
import sys

import numpy as np
from sksurv.metrics import brier_score, cumulative_dynamic_auc
from sksurv.nonparametric import cumulative_incidence_competing_risks, kaplan_meier_estimator
from sksurv.util import Surv


def figures(times, ends, horizon, scores, probabilities):
    times, ends = np.array(times), np.array(ends)
    if ends.max() > 1:  # Its other figures know no competing events.
        at, curves, limits = cumulative_incidence_competing_risks(
            ends, times, conf_type="log-log", var_type="Aalen"
        )
        place = at.searchsorted(horizon, "right") - 1
        return {"rate": curves[1, place], "limits": limits[1, :, place].tolist()}
    at, survival, limits = kaplan_meier_estimator(ends == 1, times, conf_type="log-log")
    place, rows = at.searchsorted(horizon, "right") - 1, Surv.from_arrays(ends == 1, times)
    return {
        "rate": 1 - survival[place],
        "limits": (1 - limits[::-1, place]).tolist(),
        "auroc": cumulative_dynamic_auc(rows, rows, scores, [horizon])[0][0],
        "brier": brier_score(rows, rows, 1 - np.array(probabilities), [horizon])[1][0],
    }


json.dump([figures(**question) for question in json.load(sys.stdin)], sys.stdout)
