"""What the bands came to, in words."""

from collections.abc import Iterator

from core.arrays import Json


def band_findings(report: Json) -> Iterator[tuple[str, str]]:
    """Each is a level and a text."""
    bands = report["bands"]
    rate, (low, _, high, undetermined) = bands["low_risk_rate"], bands["table"]
    if bands["why_no_low_band"]:
        level = "info" if rate is None else "caution"
        yield level, f"No case is called low. {bands['why_no_low_band']}"
    elif low["event_rate"]:
        seen = low["event_rate"]
        if report["source"] != "evaluation":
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
    if high["events"] is not None:
        caught = high["events"] / report["validation"]["events"]
        text = (
            f"{high['share']:.0%} of patients are high. Their event rate was"
            f" {high['event_rate']['estimate']:.1%}, and they had {caught:.0%} of all events."
        )
        yield "info", text
    elif bands["high_risk_share"] and not high["share"]:
        yield "caution", "No patient's score is above the cut of the high band."
    if bands["rules"]:
        titles = "; ".join(rule["title"] for rule in bands["rules"])
        yield (
            "info",
            f"Site rules make further cases high, whatever their score: {titles}.",
        )
    if undetermined["share"] > 0.02:
        text = f"{undetermined['share']:.0%} of patients are undetermined, and get no probability."
        yield "caution", text
