"""The finding that names a rule's limit which no patient is likely to pass."""

import math

from core.arrays import Json
from core.risk.model import RiskModel

FAR = 2  # times beyond every training value: a slipped digit, or another unit


def idle_limit_findings(model: RiskModel) -> list[Json]:
    """Such a rule looks like a safeguard, while the patients it was meant for can be low."""
    idle = []
    for rule in model.bands.rules:
        item = model.inputs[rule.input]
        if item.low is not None and item.low > 0 and -math.inf < rule.below < item.low / FAR:
            idle.append(f"{item.name} below {rule.below:g}")
        if item.high is not None and item.high > 0 and item.high * FAR < rule.above < math.inf:
            idle.append(f"{item.name} above {rule.above:g}")
    text = "No training patient came near {}, so that makes nobody high. Check it and its unit."
    return [{"topic": "bands", "level": "caution", "text": text.format(limit)} for limit in idle]
