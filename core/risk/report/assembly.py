"""The parts of a report that follow from the validation rows and the bands."""

from dataclasses import asdict

import numpy as np

from core.arrays import Json
from core.risk.bands import HIGH
from core.risk.model import RiskModel
from core.risk.outcome import Outcome
from core.risk.report.bands import bands_section
from core.risk.report.baseline_findings import statement
from core.risk.report.baselines import baseline_comparison
from core.risk.report.curves import curves_section
from core.risk.report.findings import findings
from core.risk.report.follow_up import follow_up_section
from core.risk.report.idle_limits import idle_limit_findings
from core.risk.report.performance import performance, subgroup_section
from core.risk.report.red_flags import red_flag_findings, unread_flag_findings
from core.risk.validation import Validation


def complete_report(given: Json, model: RiskModel, validation: Validation) -> Json:
    """`given` has the sections that need the data set. The others are written from scratch."""
    band = model.bands.as_served(validation)
    report = {
        **given,
        "kind": given.get("kind", "risk"),
        "selection": given.get("selection"),
        "curves": curves_section(model),
        "about": asdict(model.about),
        "validation": {
            "rows": len(band),
            "events": int(validation.outcome.sum()),
            "event_rate": validation.event_rate,
            "folds": len(np.unique(validation.fold)),
            "by_group": validation.groups is not None,
            "by_time": validation.forward,
            "variance_inflation": validation.inflation,
        },
        **performance(validation, np.arange(len(band))),
        "comparisons": _comparisons(given["comparisons"], validation, float((band == HIGH).mean())),
        "bands": bands_section(model, validation, band),
        "follow_up": follow_up_section(
            Outcome.described(given["outcome"]).follow_up, validation, band
        ),
        "subgroups": [subgroup_section(validation, parts, band) for parts in validation.subgroups],
    }
    of_transfer = report.get("transfer", {}).get("findings", ())
    of_rules = [
        *idle_limit_findings(model),
        *unread_flag_findings(model),
        *red_flag_findings(model),
    ]
    return report | {"findings": [*of_transfer, *findings(report), *of_rules]}


def _comparisons(given: list[Json], validation: Validation, high_share: float) -> list[Json]:
    """Those with other models stay. Those with scores in use follow the probabilities and bands."""
    in_use = [baseline_comparison(validation, baseline) for baseline in validation.baselines]
    return [
        *(item | {"baseline": None} for item in given if not item.get("baseline")),
        *(item | {"statement": statement(item, high_share)} for item in in_use),
    ]
