"""The kinds of model, and what each can do. Importing this makes all of them loadable."""

from collections.abc import Sequence
from dataclasses import replace

from core.arrays import Json
from core.errors import InputError
from core.ldr.model import LdrModel
from core.risk.follow_up import FollowUp
from core.risk.model import RiskModel
from core.risk.spec import About
from core.risk.wording import Wording
from core.transfer.model import TransferModel
from schemas.scoring import Action

Model = RiskModel | LdrModel | TransferModel

_KINDS = {RiskModel: "risk", LdrModel: "ldr", TransferModel: "transfer"}
_NEEDS = {
    "rank": "a risk model, or a transfer to two classes of which `positive` named one",
    "embed": "a representation, or a risk model that holds a net",
    "classify": "a transfer model",
}


def actions(model: Model) -> list[Action]:
    """The first is the default."""
    match model:
        case RiskModel():
            return ["rank", "embed"] if model.atlas else ["rank"]
        case TransferModel():
            return ["classify", "rank", "embed"] if model.ranks else ["classify", "embed"]
        case LdrModel():
            return ["embed"]


def require_action(offered: Sequence[Action], action: Action) -> None:
    if action not in offered:
        raise InputError(
            f"cannot_{action}",
            f"This model cannot {action}: that takes {_NEEDS[action]}. It can"
            f" {' and '.join(offered)}.",
        )


def require_neighbours(model: Model) -> None:
    if not isinstance(model, LdrModel):
        cause = "Only an `ldr` model does. This one's probabilities say what they would"
    elif model.groups is None:
        cause = "The release that trained it kept none. Train it again"
    elif model.neighbourhoods is None:
        cause = "It was trained on too few separate patients to hide each among others"
    else:
        return
    raise InputError("no_neighbours", f"This model tells of no `neighbours`. {cause}.")


def ranker(model: Model) -> RiskModel:
    """The risk model that a model is, or holds."""
    if isinstance(model, RiskModel):
        return model
    require_action(actions(model), "rank")
    assert isinstance(model, TransferModel)
    return model.risk


def follow_up_of(model: Model) -> FollowUp | None:
    return model.outcome.follow_up if isinstance(model, RiskModel) else None


def with_ranker(model: Model, risk: RiskModel) -> Model:
    return replace(model, head=risk) if isinstance(model, TransferModel) else risk


def wordings(model: Model) -> tuple[Wording, ...]:
    if "rank" in actions(model):
        return ranker(model).wordings
    return Wording.of_all(model.inputs, {})


def summarise(model: Model, report: Json) -> Json:
    """The fields of `schemas.models.ModelSummary` that the model itself decides."""
    return {
        "kind": _KINDS[type(model)],
        "actions": actions(model),
        "about": vars(ranker(model).about if "rank" in actions(model) else About()),
        "auroc": report.get("auroc"),
    }
