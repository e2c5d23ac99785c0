"""The kinds of model, and what each can do. Importing this makes all of them loadable."""

from collections.abc import Sequence

from core.arrays import Json
from core.errors import InputError
from core.risk import drift
from core.risk.model import RiskModel
from core.tables.cases import CaseOptions, CaseReader
from schemas.scoring import Action

Model = RiskModel


def actions(model: Model) -> list[Action]:
    """The first is what the model is for."""
    return ["rank", "embed"] if model.atlas else ["rank"]


def require_action(offered: Sequence[Action], action: Action) -> None:
    if action not in offered:
        raise InputError(
            f"cannot_{action}", f"This model cannot {action}. It can: {', '.join(offered)}."
        )


def ranker(model: Model) -> RiskModel:
    return model


def with_ranker(model: Model, risk: RiskModel) -> Model:
    return risk


def summarise(model: Model, report: Json) -> Json:
    """The fields of `schemas.models.ModelSummary` that the model itself decides."""
    return {
        "kind": "risk",
        "actions": actions(model),
        "about": vars(model.about),
        "auroc": report.get("auroc"),
    }


def rehearse(model: Model) -> None:
    """Score a blank case, so that the first real one waits for no compiler."""
    cases = CaseReader(model.inputs).from_records([{}], CaseOptions(absent="missing"))
    if "rank" in actions(model):
        drift.counts(ranker(model), cases, ranker(model).assess(cases, explain=True))
    if "embed" in actions(model):
        model.embed(cases)
