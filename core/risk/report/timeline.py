"""What a model makes of timed readings, and how much rests on their history and frequency."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from core.arrays import Coded, Floats, Json
from core.cells.text import list_some
from core.inputs.description import split_inputs
from core.inputs.fitting import LeftOut
from core.privacy import FEWEST_ROWS
from core.risk.model import RiskModel
from core.risk.report.comparisons import comparisons
from core.risk.validation import Validation
from core.timeline.clock import duration
from core.timeline.summaries import OF_FREQUENCY, of_latest_alone

MOST_LISTED = 100
NOTABLE_LOSS = 0.02  # of AUROC
TITLES = {
    "latest_alone": "itself when sent only the latest reading of each name",
    "without_frequency": "itself with other patients' counts and times of readings",
}


def timeline_section(
    model: RiskModel,
    validation: Validation,
    tested: Coded,
    score: Callable[[Floats], Floats],
    left_out: Sequence[LeftOut] = (),
    taught: Sequence[str] = (),
) -> Json | None:
    """`score` is the one that gave the validation's scores to the rows `tested`."""
    _, series = split_inputs(model.inputs)
    if not series:
        return None
    recipe = series[0].recipe
    variants = {"latest_alone": _latest_alone, "without_frequency": _without_frequency}
    rivals = {name: score(vary(tested)) for name, vary in variants.items()}
    # A name that few patients had could be one's own, as where a note was typed in its place.
    listed = [item for item in left_out if item.patients >= FEWEST_ROWS][:MOST_LISTED]
    return {
        "decision": recipe.decision,
        "unit": recipe.clock.unit,
        "longest_hours": recipe.longest,
        "names": [
            {
                "name": item.name,
                "holds": item.holds,
                "window_hours": item.window,
                "stale_after_hours": item.stale_after,
                "summaries": list(dict.fromkeys(name.partition(":")[0] for name in item.summaries)),
                "not_measured": [*item.spelling.missing, *(f"{c:g}" for c in item.doubtful_codes)],
                "by_date": item.by_date,
            }
            for item in series
        ],
        "left_out": [{"name": item.name, "reason": item.reason} for item in listed],
        "others_left_out": len(left_out) - len(listed),
        "extra_tasks": list(taught),
    } | {found["name"]: found for found in comparisons(validation, rivals, TITLES)}


def timeline_findings(section: Json | None) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text."""
    if not section:
        return
    latest, frequency = section["latest_alone"], section["without_frequency"]
    text = (
        f"Decisions came within {duration(section['longest_hours'])} of the first reading. Sent"
        f" only the latest reading of each name, the model {_cost(latest)}."
    )
    yield "timeline", "info", text
    text = (
        "How often and how lately something was measured is a habit of the site, and may not"
        f" travel. With other patients' counts and times, the model {_cost(frequency)}."
    )
    is_notable = frequency["auroc_difference"]["estimate"] >= NOTABLE_LOSS
    yield "timeline", "caution" if is_notable else "info", text
    if dated := [item["name"] for item in section["names"] if item["by_date"]]:
        text = (
            f"The times of {list_some(dated, 5)} are nearly all dates alone, or midnight, so those"
            " readings are known only by the end of their day."
        )
        yield "timeline", "info", text


def _cost(comparison: Json) -> str:
    loss = comparison["auroc_difference"]
    return (
        f"has an AUROC of {comparison['auroc']['estimate']:.3f} (a change of"
        f" {-loss['estimate']:+.3f}, {-loss['high']:+.3f} to {-loss['low']:+.3f})"
    )


def _latest_alone(rows: Coded) -> Floats:
    values, first = rows.values.copy(), len(rows.lead.levels)
    texts = {text.input for text in rows.texts}
    for column, (owner, summary) in enumerate(rows.further, first):
        if owner not in texts:
            values[:, column] = of_latest_alone(summary, values[:, owner], values[:, column])
    return values


def _without_frequency(rows: Coded) -> Floats:
    """Each patient keeps what was found, and takes the counts and times of one who had it too."""
    values, first = rows.values.copy(), len(rows.lead.levels)
    turns = np.random.default_rng(0).permutation(len(values))
    for column, (_, summary) in enumerate(rows.further, first):
        if summary in OF_FREQUENCY:
            had = values[:, column] > 0 if summary == "count" else ~np.isnan(values[:, column])
            takers = turns[had[turns]]
            values[takers, column] = values[np.roll(takers, 1), column]
    return values
