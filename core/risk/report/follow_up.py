"""Each horizon's figures, and each band's cumulative incidence over time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.arrays import Ints, Json
from core.evidence.calibration import calibration
from core.evidence.discrimination import auroc_within
from core.privacy import FEWEST_ROWS
from core.risk.bands import BANDS
from core.risk.follow_up import FollowUp
from core.risk.report.bands import counted_in
from core.risk.report.performance import calibrated_rows, event_count
from core.risk.validation import Validation
from core.targets.target import COMPETING

CURVE_STEPS = 10


def follow_up_section(
    follow_up: FollowUp | None, validation: Validation, band: Ints
) -> Json | None:
    if follow_up is None:
        return None
    horizons, shown = validation.horizons, counted_in(band)
    edges = [0.0, *(at.target.horizon for at in horizons)]
    times = np.union1d(edges, np.linspace(0, edges[-1], CURVE_STEPS + 1).round(3))[1:]
    curves: dict[int, list[Json]] = {code: [] for code in np.unique(shown).tolist()}
    for time in times.tolist():
        then = replace(validation, target=validation.target.at(time))
        for code, points in curves.items():
            followed = int((validation.target.times[shown == code] >= time).sum())
            if followed >= FEWEST_ROWS and (rate := event_count(then, shown == code)["event_rate"]):
                points.append({"time": time, "followed": followed, "event_rate": rate})
    return {
        "horizons": [_horizon(follow_up, at) for at in horizons],
        "curves": [
            {"band": BANDS[code], "points": found} for code, found in curves.items() if found
        ],
    }


def _horizon(follow_up: FollowUp, validation: Validation) -> Json:
    target, sampling, outcome = validation.target, validation.sampling, validation.outcome
    area = auroc_within(outcome, validation.score, validation.scored_by, validation.weights)
    calibrated = None
    if len(rows := calibrated_rows(validation, np.arange(len(target)))):
        calibrated = calibration(outcome[rows], validation.probability[rows], sampling.take(rows))
    censoring = sampling.censoring
    return {
        "at": target.horizon,
        "words": follow_up.words(target.horizon),
        "events": int(outcome.sum()),
        "competing": int(((target.ends == COMPETING) & (target.times <= target.horizon)).sum()),
        "censored": int((~target.known).sum()),
        "censoring_depends_on_risk": bool(censoring and np.ptp(censoring.hazard_ratios)),
        "event_rate": event_count(validation, np.ones(len(target), dtype=bool))["event_rate"],
        "auroc": sampling.around(area, "logit"),
        "calibration": calibrated,
    }


def follow_up_findings(report: Json) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text."""
    horizons = report["follow_up"]["horizons"] if report["follow_up"] else []
    for at in horizons:
        text = f"By {at['words']}, {at['censored'] / report['validation']['rows']:.0%} of patients"
        text += " were censored"
        if at["event_rate"]:
            text += f", and an estimated {at['event_rate']['estimate']:.1%} had the event"
        yield "follow_up", "info", f"{text}. The AUROC is {at['auroc']['estimate']:.3f}."
    if any(at["censoring_depends_on_risk"] for at in horizons):
        text = (
            "How long patients were followed depends on their predicted risk, and the figures"
            " allow for that. They cannot allow for patients who left because they were getting"
            " better or worse."
        )
        yield "follow_up", "caution", text
