"""The finding that names a rule's limit which no patient is likely to pass."""

import math

from core.arrays import Json
from core.risk.model import RiskModel

FAR = 2  # times beyond every training value: a slipped digit, or another unit


def idle_limit_findings(model: RiskModel) -> list[Json]:
    """A caution for each limit far beyond training's values, since it would protect nobody."""
    idle = []
    for rule in model.bands.rules:
        item = model.inputs[rule.input]
        low, high = item.seen or (0, 0)
        if low > 0 and -math.inf < rule.below < low / FAR:
            idle.append(f"{item.name} below {rule.below:g}")
        if high > 0 and high * FAR < rule.above < math.inf:
            idle.append(f"{item.name} above {rule.above:g}")
    text = "No training patient came near {}, so that makes nobody high. Check it and its unit."
    return [{"topic": "bands", "level": "caution", "text": text.format(limit)} for limit in idle]
