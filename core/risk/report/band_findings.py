"""What the bands came to, in words."""

from collections.abc import Iterator

from core.arrays import Json

BROAD_RULE = 0.25  # of the patients: no longer a red flag, and perhaps a typing error


def band_findings(report: Json) -> Iterator[tuple[str, str]]:
    """Each is a level and a text."""
    bands = report["bands"]
    rate, (low, _, high, undetermined) = bands["low_risk_rate"], bands["table"]
    if bands["why_no_low_band"]:
        level = "info" if rate is None else "caution"
        yield level, f"No case is called low. {bands['why_no_low_band']}"
    elif low["event_rate"]:
        seen = low["event_rate"]
        if report["source"] != "evaluation" and seen["estimate"] <= rate:
            level, promise = "info", f"at most {100 * rate:g}% with 95% confidence"
        elif seen["low"] > rate:
            level, promise = "caution", f"which breaks the promise of {100 * rate:g}%"
        elif seen["estimate"] > rate:
            level, promise = "caution", f"above the promised {100 * rate:g}%, perhaps by chance"
        else:
            level, promise = "info", f"within the promised {100 * rate:g}%"
        text = (
            f"{low['share']:.0%} of patients are low. Their event rate was"
            f" {seen['estimate']:.1%}, {promise}. Low means low under the care that this cohort"
            " received, not that less care is safe."
        )
        yield level, text
    if high["event_rate"]:
        everyone = report["validation"]["rows"] * report["validation"]["event_rate"]
        caught = min(1.0, high["rows"] * high["event_rate"]["estimate"] / everyone)
        text = (
            f"{high['share']:.0%} of patients are high. Their event rate was"
            f" {high['event_rate']['estimate']:.1%}, and they had {caught:.0%} of all events."
        )
        yield "info", text
    elif bands["high_risk_share"] and not high["share"]:
        yield "caution", "No patient's score is above the cut of the high band."
    if (probability := bands["high_risk_probability"]) is not None:
        asked = f"the {100 * probability:g}% of `high_risk_probability`"
        if bands["high_above"] is None:
            yield "caution", f"No patient's probability reaches {asked}."
        elif probability <= report["validation"]["event_rate"]:
            yield "caution", f"A patient of average risk is high: that risk reaches {asked}."
    yield from _rules(bands, high)
    if not bands["counted"]:
        text = (
            "The bands' shares are estimates: the rows are no longer at hand to put to every guard"
            " and rule. Evaluate this version to count them."
        )
        yield "caution", text
    if undetermined["share"] > 0.02:
        text = f"{undetermined['share']:.0%} of patients are undetermined, and get no probability."
        yield "caution", text


def _rules(bands: Json, high: Json) -> Iterator[tuple[str, str]]:
    if not bands["rules"]:
        return
    planned = bands["high_risk_share"]
    listed = "; ".join(_spelt(rule) for rule in bands["rules"])
    text = f"With the site's rules, {high['share']:.0%} of patients are high"
    if bands["high_risk_probability"] is None:
        text += f", against the {planned:.0%} planned by score: {listed}."
        yield "caution" if high["share"] > 2 * planned else "info", text
    else:
        yield "info", f"{text}: {listed}."
    for rule in bands["rules"]:
        if rule["share"] > BROAD_RULE:
            text = f"The rule {_spelt(rule)} alone makes {rule['share']:.0%} of patients high."
            yield "caution", f"{text} Check its limit and its unit."


def _spelt(rule: Json) -> str:
    is_named = rule["title"] != rule["condition"]
    return f"{rule['title']} ({rule['condition']})" if is_named else str(rule["title"])
