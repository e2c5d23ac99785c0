"""The follow-up on which an evaluation judges a model."""

from dataclasses import dataclass, replace

import numpy as np

from core.errors import InputError
from core.risk.follow_up import DAYS, FollowUp, Unit
from core.risk.outcome import Labelled, require_horizon
from core.tables.table import Table, Value
from core.targets.target import Target

FAR_OFF = 3  # the factor between the hazards seen and predicted at which the unit is doubted


@dataclass(frozen=True)
class FollowUpChanges:
    """What is None is as in training."""

    column: str | None = None
    unit: Unit | None = None  # of the column; the horizons keep the model's
    horizons: tuple[float, ...] | None = None
    competing: tuple[Value, ...] | None = None


def judged_follow_up(
    trained: FollowUp | None, given: FollowUpChanges | None, table: Table
) -> FollowUp | None:
    if trained is None:
        return _of_yes_no_model(given) if given else None
    changes = {
        name: value for name, value in vars(given or FollowUpChanges()).items() if value is not None
    }
    changes.pop("unit", None)
    judged = replace(trained, **changes)
    if judged.horizons != trained.horizons[: len(judged.horizons)]:
        horizons = ", ".join(map(trained.words, trained.horizons))
        raise InputError(
            "invalid_follow_up",
            f"The model is judged at its own horizons ({horizons}) or the first few of them.",
        )
    if judged.column not in {column.name for column in table.columns}:
        raise InputError(
            "unknown_column",
            f"The model's outcome needs each patient's follow-up time, and there is no column"
            f" {judged.column!r}. Name it in `follow_up.column`.",
        )
    return judged


def within_reach(rows: Labelled) -> Labelled:
    """Without the later horizons that these rows cannot judge, as a recent cohort's cannot."""
    outcome, follow_up = rows.outcome, rows.outcome.follow_up
    if follow_up is None:
        return rows
    for place, horizon in enumerate(outcome.later_horizons, 1):
        try:
            require_horizon(rows.target.at(horizon), outcome)
        except InputError as fault:
            reached = replace(follow_up, horizons=follow_up.horizons[:place])
            note = f"The model is not judged at {follow_up.words(horizon)} or later. {fault}"
            return replace(
                rows, outcome=replace(outcome, follow_up=reached), notes=(*rows.notes, note)
            )
    return rows


def require_same_unit(target: Target, follow_up: FollowUp, predicted: float) -> None:
    """Refuse times that fit the model's mean risk far better in another unit.

    Hours taken for days make a ward look safe, and a recalibration would then call everyone low.
    """

    def misfit(unit: str) -> float:
        horizon = target.horizon * DAYS[follow_up.unit] / DAYS[unit]
        rates = np.clip([target.at(horizon).rate, predicted], 1e-6, 1 - 1e-6)
        return float(np.ptp(np.log(-np.log1p(-rates))))

    own, best = misfit(follow_up.unit), min(DAYS, key=misfit)
    if own > np.log(FAR_OFF) and misfit(best) < own / 2:
        raise InputError(
            "unclear_unit",
            f"Read in {follow_up.unit}, {follow_up.column!r} gives an event rate of"
            f" {target.rate:.1%} where the model expects {predicted:.1%}. It looks like {best}."
            " Say in `follow_up.unit` which it is.",
        )


def _of_yes_no_model(given: FollowUpChanges) -> FollowUp:
    if not (given.column and given.unit and len(given.horizons or ()) == 1):
        raise InputError(
            "invalid_follow_up",
            "The model was trained on a yes/no outcome, so `follow_up` needs its `column`, its"
            " `unit` and just one horizon.",
        )
    return FollowUp(given.column, given.unit, given.horizons or (), given.competing or ())
