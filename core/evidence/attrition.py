"""Whether the rows that were dropped for lacking an outcome are like those that were kept."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import ndtri

from core.arrays import Flags, Floats, Json
from core.evidence.discrimination import Ordering
from core.inputs.cases import CaseOptions, CaseReader
from core.inputs.description import Input
from core.privacy import FEWEST_ROWS
from core.tables.table import Table

SAMPLE_ROWS = 5000  # of each side
FALSE_ALARMS = 0.01
NOTABLE_AUROC = 0.05  # away from a half: a fifth of a standard deviation, or ten points of a share
MOST_LEVELS, NAMED_INPUTS = 8, 3
NOTABLE_SHARE, LARGE_SHARE = 0.02, 0.1


def compare_dropped(
    inputs: Sequence[Input],
    kept: Floats,
    dropped: Table,
    risk: Callable[[Floats], Floats] | None = None,
) -> Json | None:
    """The inputs that differ beyond chance, most of all first; None where few rows were dropped."""
    if len(dropped) < FEWEST_ROWS:
        return None
    random = np.random.default_rng(0)
    sample = dropped.take(np.sort(random.permutation(len(dropped))[:SAMPLE_ROWS]))
    lost = CaseReader(inputs).from_table(sample, CaseOptions(absent="missing", invalid="flag"))
    values = np.vstack([lost.values, kept[random.permutation(len(kept))[:SAMPLE_ROWS]]])
    is_lost = np.arange(len(values)) < len(lost)
    aspects = [
        (item.name, aspect)
        for item, column in zip(inputs, values.T, strict=True)
        for aspect in _aspects(item, column)
    ]
    reach = -ndtri(FALSE_ALARMS / (len(aspects) + 1) / 2)
    gaps = sorted(((_gap(is_lost, aspect, reach), name) for name, aspect in aspects), reverse=True)
    found: Json = {
        "differing_inputs": list(dict.fromkeys(name for gap, name in gaps if gap)),
        "predicted_risk": None,
    }
    if risk:
        predicted = risk(values)
        found["predicted_risk"] = {
            "dropped": float(predicted[is_lost].mean()),
            "kept": float(predicted[~is_lost].mean()),
            "differs": bool(_gap(is_lost, predicted, reach)),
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
        more = f" and {len(names) - NAMED_INPUTS} more" if len(names) > NAMED_INPUTS else ""
        differences.append(", ".join(f"“{name}”" for name in names[:NAMED_INPUTS]) + more)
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


def _aspects(item: Input, column: Floats) -> Iterator[Floats]:
    missing = np.isnan(column)
    if missing.any():
        yield missing.astype(np.float64)
    if item.type != "category":
        yield column
        return
    levels, counts = np.unique(column[~missing], return_counts=True)
    for level in levels[np.argsort(-counts)[:MOST_LEVELS]]:
        yield np.where(missing, np.nan, column == level)


def _gap(is_lost: Flags, aspect: Floats, reach: float) -> float:
    """How far the aspect tells the two sides apart; 0 where that is little, or could be chance."""
    is_lost, aspect = is_lost[~np.isnan(aspect)], aspect[~np.isnan(aspect)]
    lost, kept = int(is_lost.sum()), int((~is_lost).sum())
    if min(lost, kept) < FEWEST_ROWS:
        return 0.0
    ordering = Ordering(is_lost, aspect)
    gap = abs(ordering.auroc().estimate - 0.5)
    # Mann and Whitney's variance, with ties.
    untied = 1 - ((ordering.rows / len(aspect)) ** 3).sum()
    by_chance = reach * np.sqrt(untied * (len(aspect) + 1) / (12 * lost * kept))
    return gap if gap >= max(NOTABLE_AUROC, by_chance) else 0.0
