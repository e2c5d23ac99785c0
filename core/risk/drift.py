"""Recent patients against training, from counts alone."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, chdtrc

from core.arrays import UNSEEN, Floats, Ints, Json
from core.evidence.histograms import EDGES, EXCESS, MISSING, NOT_SEEN, SHORTFALL, SLOTS, STEPS
from core.inputs.batch import Cases
from core.inputs.kinds.base import ANY
from core.inputs.kinds.text import MANY_UNKNOWN
from core.privacy import FEWEST_ROWS
from core.risk.assessment import Assessment
from core.risk.bands import BANDS
from core.risk.frequencies import Frequencies
from core.risk.model import RiskModel
from core.risk.repeats import Repeats
from core.risk.wording import Wording

Weights = Ints | Floats  # counts, or what they are worth without their repeats

FEWEST_PATIENTS = 30  # fewer show nothing for certain, and too much of each patient
FALSE_ALARMS = 0.01  # the chance of any, in one look at a model without drift
SHIFTED, DRIFTED = 0.1, 0.25  # the customary limits of the population stability index
STATUSES = ("stable", "shifted", "drifted")
STRAYS = 0.002  # the share of far values or new categories that any feed has
MORE_UNKNOWN = 0.05  # the rise in the share of texts with unknown words that is no drift
BLANKED_STRAYS = 0.01  # at most, of those that a declared range hid from training


class Counted(NamedTuple):
    counter: str
    counts: Ints  # of one length for each model, as `Counts` reads it; those of requests add up


class Counter:
    """Counts cases for drift, leaving out those that this process recognises as repeats."""

    def __init__(self, model: RiskModel) -> None:
        self._id = uuid.uuid4().hex
        self._reference = model.reference
        self._repeats = Repeats(model.reference)
        self._frequencies = Frequencies(model.inputs)

    def count(self, cases: Cases, assessment: Assessment) -> Counted:
        new = self._repeats.first_sightings(cases)
        rows = slice(None) if new.all() else new
        by_input = self._reference.inputs.count(cases.lead[rows])
        by_score = self._reference.score.count(assessment.score[rows, None])
        by_band = np.bincount(assessment.band[rows], minlength=len(BANDS))
        far = cases.outside[rows].sum(axis=0)
        if frequency := self._reference.frequency:
            by_frequency = frequency.count(self._frequencies.of(cases.values[rows]))
            by_input = np.vstack((by_input, by_frequency))
            far = np.append(far, np.zeros(len(by_frequency), dtype=far.dtype))
        parts = (by_input.ravel(), by_score[0], by_band, far, [len(cases)])
        return Counted(self._id, np.concatenate(parts))


@dataclass(frozen=True)
class Counts:
    """Views of the vectors of some counters, one a row. Frequencies count as further inputs."""

    slots: Ints  # (counters, inputs and then the score, SLOTS)
    bands: Ints  # (counters, BANDS)
    far: Ints  # (counters, inputs): values far outside training
    cases: Ints  # (counters,): repeats included

    @classmethod
    def of(cls, vectors: Ints) -> "Counts":
        inputs = (vectors.shape[1] - SLOTS - len(BANDS) - 1) // (SLOTS + 1)
        ends = np.cumsum([(inputs + 1) * SLOTS, len(BANDS), inputs])
        slots, bands, far, cases = np.split(vectors, ends, axis=1)
        return cls(slots.reshape(len(vectors), -1, SLOTS), bands, far, cases[:, 0])


def without_bands(vector: Ints) -> Ints:
    """The counts with the bands' at zero, for a version that differs only in cuts or rules."""
    kept = np.array([vector])
    Counts.of(kept).bands[:] = 0
    return np.asarray(kept[0])


def compare(model: RiskModel, vectors: Sequence[Ints], false_alarms: float = FALSE_ALARMS) -> Json:
    """`vectors` has the sum of each counter. Inputs come worst first."""
    nothing: Json = {"status": "too_few_cases", "score": None, "bands": {}, "inputs": []}
    if not len(vectors):
        return nothing | {"cases": 0, "patients": 0}
    counts = Counts.of(np.array(vectors))
    slots, far, by_band = (part.sum(axis=0) for part in (counts.slots, counts.far, counts.bands))
    overall, by_column = times_counted(counts.slots[:, :, :SHORTFALL])
    patients = round(slots[-1, :SHORTFALL].sum() / overall)
    sizes = {"cases": int(counts.cases.sum()), "patients": patients}
    if patients < FEWEST_PATIENTS:
        return nothing | sizes
    reference, error = model.reference, false_alarms / (2 * len(slots))
    inputs = [
        _input(
            wording,
            reference.inputs.edges[k],
            reference.input_counts[k],
            slots[k] / by_column[k],
            far[k] / by_column[k],
            error,
        )
        for k, wording in enumerate(model.wordings)
    ]
    if reference.frequency and reference.frequency_counts is not None:
        for row, owner in enumerate(Frequencies(model.inputs).inputs):
            k, edges = len(inputs) + row, reference.frequency.edges[row]
            training, recent = reference.frequency_counts[row], slots[k] / by_column[k]
            inputs[owner] = _with_frequency(inputs[owner], edges, training, recent, error)
    inputs.sort(key=lambda entry: (-STATUSES.index(entry["status"]), -entry["psi"]))
    score = _score(model, slots[-1] / by_column[-1], error)
    shares = (by_band / max(1, by_band.sum())).tolist()
    return sizes | {
        "status": max((entry["status"] for entry in [score, *inputs]), key=STATUSES.index),
        "score": score,
        "bands": dict(zip(BANDS, shares, strict=True)) if by_band.sum() >= FEWEST_PATIENTS else {},
        "inputs": inputs,
    }


def times_counted(bins: Ints) -> tuple[float, Floats]:
    """How many counters a patient is in, from (counters, columns, bins): in all, and by column.

    Processes know nothing of each other's patients, but their counts show it. Between counters of
    different patients, Pearson's statistic is about their number less one for each degree of
    freedom; between counters of the same patients it is 0. What it lacks is the factor by which
    repeats multiply the variance of the sum.
    """
    bins = bins[bins[:, 0].sum(axis=1) > 0]
    counters, totals = len(bins), bins.sum(axis=0)
    if counters < 2:
        return 1.0, np.ones(len(totals))
    expected = bins.sum(axis=2, keepdims=True) * totals / totals[0].sum()
    statistic = (np.square(bins - expected) / np.maximum(expected, 1e-12)).sum(axis=(0, 2))
    freedom = (totals > 0).sum(axis=1) - 1
    # A column that really changed between two counters must not hide their repeats.
    statistic = np.minimum(statistic, 2 * freedom * (counters - 1))
    overall = max(1.0, counters - statistic.sum() / max(1, freedom.sum()))
    own = np.where(freedom > 0, counters - statistic / np.maximum(freedom, 1), 1)
    return float(overall), np.maximum(own, overall)


def stability(training: Weights, recent: Weights) -> tuple[float, float]:
    """The population stability index less what chance adds to it, and Pearson's p-value."""
    table = np.array([training, recent], dtype=np.float64)
    table = table[:, table.sum(axis=0) > 0]
    totals, freedom = table.sum(axis=1), table.shape[1] - 1
    if freedom < 1 or not totals.all():
        return 0.0, 1.0
    expected = np.outer(totals, table.sum(axis=0)) / totals.sum()
    # Pearson's test gives false alarms where a cell expects few, so each expects at least 3.
    statistic = (np.square(table - expected) / np.maximum(expected, 3)).sum()
    before, after = (table + 0.5) / (table + 0.5).sum(axis=1, keepdims=True)
    index = ((after - before) * np.log(after / before)).sum() - freedom * (1 / totals).sum()
    return max(0.0, float(index)), float(chdtrc(freedom, statistic))


def _status(index: float, chance: float, error: float) -> str:
    return STATUSES[(index >= SHIFTED) + (index >= DRIFTED) if chance < error else 0]


def _measured(slots: Weights) -> Weights:
    return np.append(slots[: EDGES + 1], slots[NOT_SEEN])


def _bins(names: dict[int, str], training: Ints, recent: Floats) -> list[Json]:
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


def _score(model: RiskModel, recent: Floats, error: float) -> Json:
    training, edges = model.reference.score_counts[0], model.reference.score.edges[0]
    index, chance = stability(_measured(training), _measured(recent))
    risks = [f"{risk:.1%}" for risk in model.scale.probability(edges[np.isfinite(edges)])]
    bins = _bins(_range_names(risks), training, recent)
    return {"status": _status(index, chance, error), "psi": index, "bins": bins}


def _input(
    wording: Wording, edges: Floats, training: Ints, recent: Floats, far: float, error: float
) -> Json:
    edges = edges[np.isfinite(edges)]
    index, chance = stability(_measured(training), _measured(recent))
    gaps = [np.array([slots[MISSING], _measured(slots).sum()]) for slots in (training, recent)]
    before, after = (float(pair[0] / pair.sum()) for pair in gaps)
    of_values, of_gaps = _status(index, chance, error), _status(*stability(*gaps), error)

    texts = [wording.text(edge) for edge in edges]
    if wording.input.reads_words:
        names = dict(enumerate(texts)) | {EDGES: "all others", NOT_SEEN: wording.text(UNSEEN)}
        alarm = _new_words(wording, edges, training, recent, error)
    elif not wording.input.ordered:
        names = dict(enumerate(texts)) | {EDGES: "all others", NOT_SEEN: "not seen in training"}
        alarm = _new_categories(wording, training, recent, error)
    else:
        names = _range_names(texts)
        alarm = _out_of_range(wording, edges, training, recent, far, error)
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


def _with_frequency(
    entry: Json, edges: Floats, training: Ints, recent: Floats, error: float
) -> Json:
    """Drift in the number of readings, which the latest values alone would not show."""
    before, after = _measured(training), _measured(recent)
    status = _status(*stability(before, after), error)
    if status == "stable":
        return entry
    bins = np.arange(len(before))
    is_fewer = np.average(bins, weights=after) < np.average(bins, weights=before)
    median = int(np.searchsorted(before.cumsum(), before.sum() / 2))
    message = (
        f"Patients have {'fewer' if is_fewer else 'more'} readings of {entry['label']} than"
        f" training's usual {edges[max(median - 1, 0)]:.0f} or so: check that all are sent, and"
        " whether it is measured as often and decided as late."
    )
    return entry | {
        "status": max(entry["status"], status, key=STATUSES.index),
        "message": " ".join(filter(None, (entry["message"], message))),
    }


def _beyond_chance(count: float, recent: Floats, share: float, error: float) -> bool:
    """Whether so many of the measured values are too many for this share, by the binomial law."""
    others = _measured(recent).sum() - count
    return count >= 3 and bool(betainc(count, max(others, 0) + 1, min(share, 1)) < error)


def _stray_share(training: Ints) -> float:
    """The share of odd values to expect by chance. It is greater where training had few rows."""
    return STRAYS + 3 / max(1.0, float(_measured(training).sum()))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else f"{share:.1%}"


def _new_categories(wording: Wording, training: Ints, recent: Floats, error: float) -> str | None:
    """A message if new categories are commoner than rare ones were in training."""
    count, share = recent[NOT_SEEN], recent[NOT_SEEN] / max(1, _measured(recent).sum())
    usual = _stray_share(training) + training[EDGES] / max(1, _measured(training).sum())
    if not ((count >= FEWEST_ROWS and share >= 0.1) or _beyond_chance(count, recent, usual, error)):
        return None
    return (
        f"{_percent(share)} of the values of {wording.label} are new categories: check its coding."
    )


def _new_words(
    wording: Wording, edges: Floats, training: Ints, recent: Floats, error: float
) -> str | None:
    """A message if texts with unusually many unknown words are commoner than in training."""
    slots = [NOT_SEEN, EDGES, *np.flatnonzero(edges == MANY_UNKNOWN)]
    count, total = recent[slots].sum(), max(1, _measured(training).sum())
    before, after = training[slots].sum() / total, count / max(1, _measured(recent).sum())
    # A word counted towards being known in its own training text, so new texts have a few more.
    usual = _stray_share(training) + before + MORE_UNKNOWN + 2 * np.sqrt(before / total)
    if not _beyond_chance(count, recent, usual, error):
        return None
    return (
        f"{_percent(after)} of the texts of {wording.label} have unusually many words that the"
        f" model does not know, against {before:.0%} in training: the vocabulary has changed."
    )


def _out_of_range(
    wording: Wording, edges: Floats, training: Ints, recent: Floats, far: float, error: float
) -> str | None:
    """A message if the unit seems changed: most values are out of range, or a few far out."""
    item, measured = wording.input, max(1, _measured(recent).sum())
    if not item.has_unit:
        return None
    blanked = min(item.missing_share, BLANKED_STRAYS) if item.plausible != ANY else 0
    many_far = _beyond_chance(far, recent, _stray_share(training) + blanked, error)
    sides = [("below", 0, SHORTFALL, -1), ("above", len(edges), EXCESS, 1)]
    for side, slot, distances, sign in sorted(sides, key=lambda side: -recent[side[2]]):
        count = recent[slot]
        if len(edges) <= 2 or count < FEWEST_ROWS:
            continue
        low, high = edges[0], edges[-2]
        spans, usual_spans = (s[distances] / max(1, s[slot]) / STEPS for s in (recent, training))
        usual = _stray_share(training) + blanked + training[slot] / _measured(training).sum()
        is_far = spans >= max(2, 3 * usual_spans) and _beyond_chance(count, recent, usual, error)
        if is_far or count >= measured / 2:
            if FEWEST_ROWS <= far < count < measured / 2:  # the others lie just beyond the edge
                count, spans = far, spans * count / far
            about = (high if sign > 0 else low) + sign * spans * (high - low)
            return (
                f"{_percent(count / measured)} of the values of {wording.label} lie {side}"
                f" training's usual {wording.text(low)} to {wording.quantity(high)}, at about"
                f" {about:.3g}: check the unit."
            )
    if many_far:
        return (
            f"{_percent(far / measured)} of the values of {wording.label} lie far outside"
            " training: check the unit."
        )
    return None
