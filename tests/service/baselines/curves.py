"""dcurves' net benefit for some patients. It runs in an environment of its own."""

import json
import sys

import pandas as pd
from dcurves import dca


def net_benefit(columns, thresholds, horizon=None):
    timed = {"time": horizon, "time_to_outcome_col": "time"} if horizon else {}
    found = dca(pd.DataFrame(columns), "outcome", ["model", "baseline"], thresholds, **timed)
    return {name: part["net_benefit"].tolist() for name, part in found.groupby("model")}


json.dump([net_benefit(**question) for question in json.load(sys.stdin)], sys.stdout)
