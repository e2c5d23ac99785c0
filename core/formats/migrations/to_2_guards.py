"""Format 2's guards for a risk model of format 1, from the summaries of training that it holds."""

import numpy as np

from core.arrays import Flags, Floats
from core.formats.migration import Record

LOWEST_RATIO = 0.8
EDGE_RATIO = 2
MISSING_SLOT = 13
FEWEST_IN_TAIL, FEWEST_ROWS = 3, 10
FEW_BLANK, MOST_COST = 0.05, 0.15  # shares of the rows


def narrow_credible_range(item: Record) -> None:
    """Raise the lower limits of an input that was never near zero. Format 1 allowed half."""
    if item["type"] == "number" and item["low"] and item["low"] > item["high"] / 10:
        for name in ("credible", "familiar"):
            least, most = item[name]
            item[name] = (max(least, LOWEST_RATIO * item["low"]), most)


def thin_tails(model: Record) -> Record:
    """The outer 1% of each number, and the categories not known to be common.

    Nothing stored says which tails were safe, so none is taken to be.
    """
    floors, ceilings, rare = [], [], []
    edges = model["reference"]["inputs"]["edges"]
    for item, ordinary, of_item in zip(model["inputs"], model["ordinary"], edges, strict=True):
        if item.type == "category_input":
            floor, ceiling = -np.inf, np.inf
        else:
            known = ordinary["values"] if ordinary["discrete"] else of_item[np.isfinite(of_item)]
            floor, ceiling = _inner_range(item, known, ordinary["discrete"])
        floors.append(floor)
        ceilings.append(ceiling)
        rare.append(~np.isin(np.arange(len(item.fields.get("categories", ()))), ordinary["values"]))
    fields = {"floors": np.array(floors), "ceilings": np.array(ceilings), "rare": tuple(rare)}
    return Record("tails", fields | _gaps(model))


def _gaps(model: Record) -> dict[str, Flags]:
    """Take inputs that were seldom missing as risky gaps, the rarest first, up to `MOST_COST`."""
    rows = model["reference"]["input_counts"][:, MISSING_SLOT]
    shares = np.array([ordinary["missing_share"] for ordinary in model["ordinary"]])
    risky = (rows >= FEWEST_IN_TAIL) & (shares <= FEW_BLANK)
    order = np.argsort(shares, kind="stable")
    risky[order] &= (shares * risky)[order].cumsum() <= MOST_COST
    return {"risky_gaps": risky, "rare_gaps": rows < FEWEST_ROWS}


def _inner_range(item: Record, known: Floats, discrete: bool) -> tuple[float, float]:
    if not len(known):
        return np.inf, np.inf
    is_heap = not discrete and len(known) > 3 and known[1] - known[0] > (known[-2] - known[1]) / 2
    floor = known[0]
    if is_heap and floor == item["low"]:  # Over 1% are zeros, far below the rest.
        floor = known[1]
    return max(floor, item["familiar"][0]), min(known[-1], item["familiar"][1])


def cap_low_cut(model: Record) -> None:
    """No low case has a probability of over twice the accepted rate."""
    bands, scale = model["bands"], model["scale"]
    rate = bands["settings"]["low_risk_rate"]
    if rate is None or EDGE_RATIO * rate >= 1:
        return
    most = np.log(EDGE_RATIO * rate / (1 - EDGE_RATIO * rate)) - 1e-9
    if most < scale["log_odds"][-1]:
        cap = np.interp(most, scale["log_odds"], scale["scores"], left=-np.inf)
        bands["low_cut"] = min(bands["low_cut"], float(cap))
