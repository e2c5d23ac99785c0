"""Which inputs an additive model kept, what each further one buys, and what the blend gains."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Ints, Json
from core.evidence.discrimination import auroc_within
from core.ranking.contract import Selection
from core.risk.cohort import RiskCohort
from core.risk.model import RiskModel
from core.risk.report.comparisons import comparisons
from core.risk.spec import RiskSpec
from core.risk.validation import Validation
from core.risk.wording import Wording

BLEND = {"blend": "the blend of all the inputs"}
NOTABLE_GAIN = 0.01  # of AUROC


def selection_section(
    model: RiskModel,
    validation: Validation,
    offered: RiskCohort,
    spec: RiskSpec,
    selection: Selection,
    tested: Ints,
) -> Json:
    """Each fold chose its own inputs, so a step's figures are of the choosing as well."""
    wordings, sampling = Wording.of_all(offered.inputs, spec.columns), validation.sampling
    *orders, order = selection.orders
    areas = [
        auroc_within(validation.outcome, scores, validation.scored_by, validation.weights)
        for scores in (np.zeros(len(tested)), *selection.by_step[:, tested])
    ]
    steps = [
        wordings[index].heading
        | {
            "inputs": count,
            "kept": index in selection.kept[-1],
            "folds": sum(index in own[:count] for own in orders),
            "auroc": sampling.around(areas[count], "logit"),
            "gain": sampling.around(areas[count] - areas[count - 1]),
        }
        for count, index in enumerate(order[: len(selection.by_step)], 1)
    ]
    unread = [wording for k, wording in enumerate(wordings) if k not in selection.kept[-1]]
    return {
        "offered": len(wordings),
        "kept": len(selection.kept[-1]),
        "left_out": [wording.heading for wording in unread],
        "unread_red_flags": list(model.unread_red_flags),
        "steps": steps,
        "blend": comparisons(validation, {"blend": selection.blend[tested]}, BLEND)[0],
    }


def selection_findings(section: Json | None) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text."""
    if not section:
        return
    behind = section["blend"]["auroc_difference"]
    share = f"{section['kept']} of the" if section["left_out"] else "all"
    text = (
        f"The score adds up points for {share} {section['offered']} inputs. The method `auto`,"
        f" which blends them all and cannot be read, would change the AUROC by"
        f" {-behind['estimate']:+.3f} ({-behind['high']:+.3f} to {-behind['low']:+.3f})."
    )
    yield "selection", "caution" if -behind["high"] > NOTABLE_GAIN else "info", text
