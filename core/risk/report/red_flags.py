"""The finding that offers the red flags which a model's rules lack."""

from core.arrays import Json
from core.cells.text import list_some
from core.risk.model import RiskModel
from core.risk.red_flags import offer_red_flags
from core.risk.rules import Rule

MOST_NAMED = 30


def lacking_red_flags(model: RiskModel) -> list[Rule]:
    return offer_red_flags(model.wordings, model.ordinary, model.about, model.bands.settings.rules)


def red_flag_findings(model: RiskModel) -> list[Json]:
    """A caution where the site calls patients low, since one of them could have a red flag."""
    if not (flags := lacking_red_flags(model)):
        return []
    level = "info" if model.bands.settings.low_risk_rate is None else "caution"
    text = (
        "No site rule covers these usual adult red flags, so a patient who has one is high only"
        f" if the score says so: {'; '.join(flag.title for flag in flags)}."
    )
    return [{"topic": "red_flags", "level": level, "text": text}]


def unread_flag_findings(model: RiskModel) -> list[Json]:
    """From the model, so that an evaluation and a recalibrated version say it too."""
    if not model.unread_inputs:
        return []
    text = (
        f"The model does not read {list_some(model.unread_inputs, MOST_NAMED)}. A patient whose"
        " only bad sign is among those can be called low"
    )
    if flags := model.unread_red_flags:
        text += f", even with one of these red flags: {'; '.join(flags)}"
    text += ". To keep an input, train with a site rule on it."
    is_grave = flags or model.bands.settings.low_risk_rate is not None
    return [{"topic": "selection", "level": "caution" if is_grave else "info", "text": text}]
