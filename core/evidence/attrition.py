"""Whether the rows that were dropped for lacking an outcome are like those that were kept."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from core.arrays import Flags, Floats, Json
from core.cells.text import list_some
from core.evidence.discrimination import Ordering
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.kinds.base import Input
from core.privacy import FEWEST_ROWS
from core.tables.table import Table

SAMPLE_ROWS = 5000  # of each side
FALSE_ALARMS = 0.01
NOTABLE_AUROC = 0.05  # from 0.5: a shift of about 0.2 standard deviations, or 10 points of a share
MOST_LEVELS, NAMED_INPUTS = 8, 3
NOTABLE_SHARE, LARGE_SHARE = 0.02, 0.1


def compare_dropped(
    inputs: Sequence[Input],
    kept: Floats,
    dropped: Table,
    risk: Callable[[Floats], Floats] | None = None,
) -> Json | None:
    """The inputs on which dropped and kept rows differ, most first; None if few were dropped."""
    if len(dropped) < FEWEST_ROWS:
        return None
    random = np.random.default_rng(0)
    sample = dropped.take(np.sort(random.permutation(len(dropped))[:SAMPLE_ROWS]))
    lost = CaseReader(inputs).from_table(sample, CaseOptions(absent="missing", invalid="flag"))
    values = np.vstack([lost.values, kept[random.permutation(len(kept))[:SAMPLE_ROWS]]])
    is_lost = np.arange(len(values)) < len(lost)
    features = [
        (item.name, feature)
        for item, column in zip(inputs, values.T[: len(inputs)], strict=True)
        for feature in _features(item, column)
    ]
    z = -ndtri(FALSE_ALARMS / (len(features) + 1) / 2)
    gaps = sorted(((_gap(is_lost, feature, z), name) for name, feature in features), reverse=True)
    found: Json = {
        "differing_inputs": list(dict.fromkeys(name for gap, name in gaps if gap)),
        "predicted_risk": None,
    }
    if risk:
        predicted = risk(values)
        found["predicted_risk"] = {
            "dropped": float(predicted[is_lost].mean()),
            "kept": float(predicted[~is_lost].mean()),
            "differs": bool(_gap(is_lost, predicted, z)),
        }
    return found


def dropped_findings(
    dropped: int, kept: int, lacking: str, comparison: Json | None
) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text. `lacking` is what the rows lack, such as "outcome"."""
    share = dropped / (dropped + kept)
    names = comparison["differing_inputs"] if comparison else []
    risk = comparison and comparison["predicted_risk"]
    differences = []
    if names:
        differences.append(list_some(names, NAMED_INPUTS, "“{}”".format))
    if risk and risk["differs"]:
        differences.append(f"predicted risk ({risk['dropped']:.1%} against {risk['kept']:.1%})")
    if share < (NOTABLE_SHARE if differences else LARGE_SHARE):
        return
    text = f"{share:.0%} of the rows ({dropped:,}) have no {lacking}, and were dropped."
    if differences:
        text += f" They differ from the rest in {', and in '.join(differences)}."
    elif comparison:
        text += " Their inputs are not shown to differ from the rest's."
    harm = (
        f" If the {lacking} is missing for a reason, such as that those who got well were not"
        " followed up, every probability is biased, and no figure here can show it."
    )
    yield "dropped_rows", "caution", text + harm


def _features(item: Input, column: Floats) -> Iterator[Floats]:
    """The numbers on which to compare an input: missingness, and its value or category flags."""
    missing = np.isnan(column)
    if missing.any():
        yield missing.astype(np.float64)
    if item.ordered:
        yield column
        return
    levels, counts = np.unique(column[~missing], return_counts=True)
    for level in levels[np.argsort(-counts)[:MOST_LEVELS]]:
        yield np.where(missing, np.nan, column == level)


def _gap(is_lost: Flags, feature: Floats, z: float) -> float:
    """How far the AUROC of dropped against kept rows is from 0.5; 0 if small or not significant."""
    is_lost, feature = is_lost[~np.isnan(feature)], feature[~np.isnan(feature)]
    lost, kept = int(is_lost.sum()), int((~is_lost).sum())
    if min(lost, kept) < FEWEST_ROWS:
        return 0.0
    ordering = Ordering(is_lost, feature)
    gap = abs(ordering.auroc().estimate - 0.5)
    # Mann and Whitney's variance, with ties.
    untied = 1 - ((ordering.rows / len(feature)) ** 3).sum()
    by_chance = z * np.sqrt(untied * (len(feature) + 1) / (12 * lost * kept))
    return gap if gap >= max(NOTABLE_AUROC, by_chance) else 0.0
