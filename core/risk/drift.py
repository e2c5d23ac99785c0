"""Recent cases against training, from counts alone."""

import numpy as np
from scipy.special import chdtrc

from core.arrays import Floats, Ints, Json
from core.evidence.histograms import EDGES, EXCESS, MISSING, NOT_SEEN, SHORTFALL, SLOTS, STEPS
from core.evidence.privacy import FEWEST_ROWS
from core.risk.assessment import Assessment
from core.risk.bands import BANDS
from core.risk.model import RiskModel
from core.risk.wording import Wording
from core.tables.cases import Cases

FEWEST_CASES = 30  # fewer show nothing for certain, and too much of each case
FALSE_ALARMS = 0.01  # the chance of any, in one look at a model without drift
SHIFTED, DRIFTED = 0.1, 0.25  # the customary limits of the population stability index
STATUSES = ("stable", "shifted", "drifted")


def counts(model: RiskModel, cases: Cases, assessment: Assessment) -> Ints:
    """A vector of one length for each model. Those of any requests add up to that of all."""
    reference = model.reference
    by_input = reference.inputs.count(cases.values)
    by_score = reference.score.count(assessment.score[:, None])
    by_band = np.bincount(assessment.band, minlength=len(BANDS))
    return np.concatenate((by_input.ravel(), by_score[0], by_band))


def no_counts(model: RiskModel) -> Ints:
    return np.zeros((len(model.inputs) + 1) * SLOTS + len(BANDS), dtype=np.int64)


def compare(model: RiskModel, counts: Ints) -> Json:
    """Inputs come worst first."""
    by_band, slots = counts[-len(BANDS) :], counts[: -len(BANDS)].reshape(-1, SLOTS)
    cases = int(by_band.sum())
    if cases < FEWEST_CASES:
        return {"status": "too_few_cases", "cases": cases, "score": None, "bands": {}, "inputs": []}
    reference, error = model.reference, FALSE_ALARMS / (2 * len(slots))
    inputs = [
        _input(wording, reference.inputs.edges[k], reference.input_counts[k], slots[k], error)
        for k, wording in enumerate(model.wordings)
    ]
    inputs.sort(key=lambda entry: (-STATUSES.index(entry["status"]), -entry["psi"]))
    score = _score(model, slots[-1], error)
    return {
        "status": max((entry["status"] for entry in [score, *inputs]), key=STATUSES.index),
        "cases": cases,
        "score": score,
        "bands": dict(zip(BANDS, (by_band / cases).tolist(), strict=True)),
        "inputs": inputs,
    }


def stability(training: Ints, recent: Ints) -> tuple[float, float]:
    """The population stability index less what chance adds to it, and Pearson's p-value."""
    table = np.array([training, recent], dtype=np.float64)
    table = table[:, table.sum(axis=0) > 0]
    totals, freedom = table.sum(axis=1), table.shape[1] - 1
    if freedom < 1 or not totals.all():
        return 0.0, 1.0
    expected = np.outer(totals, table.sum(axis=0)) / totals.sum()
    # Pearson's test cries wolf over cells that expect almost nothing, so those are given room.
    statistic = (np.square(table - expected) / np.maximum(expected, 3)).sum()
    before, after = (table + 0.5) / (table + 0.5).sum(axis=1, keepdims=True)
    index = ((after - before) * np.log(after / before)).sum() - freedom * (1 / totals).sum()
    return max(0.0, float(index)), float(chdtrc(freedom, statistic))


def _status(index: float, chance: float, error: float) -> str:
    return STATUSES[(index >= SHIFTED) + (index >= DRIFTED) if chance < error else 0]


def _measured(slots: Ints) -> Ints:
    return np.append(slots[: EDGES + 1], slots[NOT_SEEN])


def _bins(names: dict[int, str], training: Ints, recent: Ints) -> list[Json]:
    """Shares of the measured values. Training's is None where it stands for a few rows."""
    before, after = (
        (slots / max(1, _measured(slots).sum())).round(3).tolist() for slots in (training, recent)
    )
    return [
        {
            "value": name,
            "training": None if 0 < training[k] < FEWEST_ROWS else before[k],
            "recent": after[k],
        }
        for k, name in names.items()
        if training[k] or recent[k]
    ]


def _range_names(edges: list[str]) -> dict[int, str]:
    """The last two edges are one value, which has a bin to itself."""
    if not edges:
        return {0: "recorded"}
    between = [f"{edges[k]} to below {edges[k + 1]}" for k in range(len(edges) - 2)]
    return dict(enumerate([f"below {edges[0]}", *between, edges[-2], f"above {edges[-2]}"]))


def _score(model: RiskModel, recent: Ints, error: float) -> Json:
    training, edges = model.reference.score_counts[0], model.reference.score.edges[0]
    index, chance = stability(_measured(training), _measured(recent))
    risks = [f"{risk:.1%}" for risk in model.scale.probability(edges[np.isfinite(edges)])]
    bins = _bins(_range_names(risks), training, recent)
    return {"status": _status(index, chance, error), "psi": index, "bins": bins}


def _input(wording: Wording, edges: Floats, training: Ints, recent: Ints, error: float) -> Json:
    edges = edges[np.isfinite(edges)]
    index, chance = stability(_measured(training), _measured(recent))
    gaps = [np.array([slots[MISSING], _measured(slots).sum()]) for slots in (training, recent)]
    before, after = (float(pair[0] / pair.sum()) for pair in gaps)
    of_values, of_gaps = _status(index, chance, error), _status(*stability(*gaps), error)

    texts = [wording.text(edge) for edge in edges]
    if wording.input.type == "category":
        names = dict(enumerate(texts)) | {EDGES: "all others", NOT_SEEN: "not seen in training"}
        alarm = _new_categories(wording, recent)
    else:
        names, alarm = _range_names(texts), _out_of_range(wording, edges, recent)
    messages = [alarm] if alarm else []
    if of_values != "stable" and not alarm:
        messages.append(f"The values of {wording.label} are spread differently from training's.")
    if of_gaps != "stable":
        messages.append(
            f"{wording.label} is missing in {after:.0%} of cases, against {before:.0%} in training."
        )
    return wording.heading | {
        "status": "drifted" if alarm else max(of_values, of_gaps, key=STATUSES.index),
        "psi": index,
        "missing_share": {"training": before, "recent": after},
        "message": " ".join(messages) or None,
        "bins": _bins(names, training, recent) if gaps[1][1] >= FEWEST_ROWS else [],
    }


def _new_categories(wording: Wording, recent: Ints) -> str | None:
    share = recent[NOT_SEEN] / max(1, _measured(recent).sum())
    if recent[NOT_SEEN] < FEWEST_ROWS or share < 0.1:
        return None
    return f"{share:.0%} of the values of {wording.label} are new categories: check its coding."


def _out_of_range(wording: Wording, edges: Floats, recent: Ints) -> str | None:
    """A change of unit puts most values beyond the usual range, or some very far beyond it."""
    if len(edges) <= 2 or wording.input.type == "date":
        return None
    low, high = edges[0], edges[-2]
    for side, slot, distances, edge, sign in (
        ("below", 0, SHORTFALL, low, -1),
        ("above", len(edges), EXCESS, high, 1),
    ):
        if recent[slot] < FEWEST_ROWS:
            continue
        share = recent[slot] / _measured(recent).sum()
        spans = recent[distances] / recent[slot] / STEPS
        if share >= 0.5 or (share >= 0.05 and spans >= 2):
            return (
                f"{share:.0%} of the values of {wording.label} lie {side} training's usual"
                f" {wording.text(low)} to {wording.quantity(high)}, at about"
                f" {edge + sign * spans * (high - low):.3g}: check the unit."
            )
    return None
