"""The report's conclusions, in words."""

import math
from collections.abc import Iterator

from scipy.special import ndtri

from core.arrays import Json
from core.evidence.intervals import TAIL
from core.risk.report.band_findings import band_findings
from core.risk.report.baseline_findings import answers, baseline_findings
from core.risk.report.curves import curve_findings
from core.risk.report.data_findings import data_findings
from core.risk.report.follow_up import follow_up_findings
from core.risk.report.selection import selection_findings
from core.risk.report.timeline import timeline_findings

Finding = tuple[str, str, str]  # topic, level (`info` or `caution`), text

SLOPES = (0.8, 1.25)
RATIOS = (0.87, 1.15)
IMPLAUSIBLE_AUROC = 0.98
NOTABLE_OVERLAP = 0.01  # a few nearly empty rows can match by chance


def findings(report: Json) -> list[Json]:
    """How the scores in use compare comes first. Then leaks and overlap, which undo the rest."""
    undoing = [
        *(("leak", "caution", leak["message"]) for leak in report["leaks"]),
        *_overlap(report),
    ]
    is_undone = any(level == "caution" for _, level, _ in undoing)
    found = [
        *(("baseline", level, text) for level, text in answers(report, is_undone)),
        *undoing,
        *(("baseline", level, text) for level, text in baseline_findings(report)),
        *data_findings(report["cohort"]),
        *_ranking(report),
        *selection_findings(report["selection"]),
        *curve_findings(report["curves"]),
        *timeline_findings(report["timeline"]),
        *_calibration(report["calibration"]),
        *follow_up_findings(report),
        *_later_calibration(report),
        *(("bands", level, text) for level, text in band_findings(report)),
        *_subgroups(report),
        *_sample_size(report),
        *(("data", "caution", note) for note in report["notes"]),
    ]
    return [{"topic": topic, "level": level, "text": text} for topic, level, text in found]


def _spelt(figure: Json, form: str) -> str:
    return f"{figure['estimate']:{form}}, {figure['low']:{form}} to {figure['high']:{form}}"


def _overlap(report: Json) -> Iterator[Finding]:
    for found in report["overlap"]:
        if found["rows"] is None:
            text = (
                f"Rows are too alike to tell whether {found['model']} was fitted to some of them."
            )
            yield "overlap", "info", text
        elif found["share"] >= NOTABLE_OVERLAP:
            text = (
                f"About {found['share']:.0%} of these rows ({found['rows']:,}) were used to fit"
                f" {found['model']}, so its figures here are too good."
            )
            yield "overlap", "caution", text


def _ranking(report: Json) -> Iterator[Finding]:
    area = report["auroc"]
    figure = f"AUROC {_spelt(area, '.3f')}"
    if area["high"] < 0.5 and report["source"] == "evaluation":
        text = f"The model ranks these patients backwards ({figure}). Check `positive`."
        yield "ranking", "caution", text
    elif area["low"] <= 0.5:
        yield "ranking", "caution", f"The model is not shown to rank better than chance ({figure})."
    else:
        text = (
            f"In {area['estimate']:.0%} of pairs, the patient who had the event is ranked above"
            f" the one who did not ({figure})."
        )
        yield "ranking", "info", text
    if area["estimate"] >= IMPLAUSIBLE_AUROC:
        text = "Outcomes are seldom this predictable. Check that every input precedes the decision."
        yield "ranking", "caution", text
    for rival in report["comparisons"]:
        if not rival["baseline"]:
            level = "info" if rival["verdict"] == "better" else "caution"
            yield "comparison", level, rival["statement"]


def _later_calibration(report: Json) -> Iterator[Finding]:
    for at in report["follow_up"]["horizons"][1:] if report["follow_up"] else ():
        for topic, level, text in _calibration(at["calibration"]):
            if level == "caution":
                yield topic, level, f"At {at['words']}: {text[0].lower()}{text[1:]}"


def _calibration(section: Json | None) -> Iterator[Finding]:
    if section is None:
        yield "calibration", "caution", "There are too few events to check the probabilities."
        return
    checks = [
        ("slope", section["slope"], SLOPES),
        ("observed/expected", section["observed_expected"], RATIOS),
    ]
    figures = "; ".join(f"{name} {_spelt(figure, '.2f')}" for name, figure, *_ in checks if figure)
    doubts = [
        figure and not figure["low"] <= 1 <= figure["high"]
        for _, figure, (least, most) in checks
        if not (figure and least <= figure["estimate"] <= most)
    ]
    if any(doubts):
        yield "calibration", "caution", f"Probabilities do not match the events seen ({figures})."
    elif doubts:
        yield "calibration", "caution", f"The data cannot confirm the probabilities ({figures})."
    elif any(not figure["low"] <= 1 <= figure["high"] for _, figure, _ in checks):
        yield "calibration", "info", f"Probabilities are off, but by little ({figures})."
    else:
        yield "calibration", "info", f"Probabilities are consistent with the events ({figures})."


def _subgroups(report: Json) -> Iterator[Finding]:
    rate = report["bands"]["low_risk_rate"]
    looks = sum(len(section["levels"]) - 1 for section in report["subgroups"])
    for section in report["subgroups"]:
        measured = [level["performance"] for level in section["levels"] if level["performance"]]
        best = max((figures["auroc"]["low"] for figures in measured), default=0.0)
        for level in section["levels"]:
            faults = []
            if (seen := level["low_band"] and level["low_band"]["event_rate"]) and seen[
                "low"
            ] > rate:
                faults.append(f"the low band's event rate is too high ({_spelt(seen, '.1%')})")
            if figures := level["performance"]:
                # AUROC is lower within any subgroup, so it is also set beside the best subgroup.
                if figures["auroc"]["high"] < min(best, report["auroc"]["low"]):
                    faults.append(f"ranking is weaker (AUROC {_spelt(figures['auroc'], '.3f')})")
                ratio = figures["calibration"] and figures["calibration"]["observed_expected"]
                if ratio and _is_misjudged(ratio, looks):
                    way = "underestimated" if ratio["estimate"] > 1 else "overestimated"
                    faults.append(f"risk is {way} (observed/expected {_spelt(ratio, '.2f')})")
            if faults:
                text = f"Where {section['label']} is {level['value']}, {' and '.join(faults)}."
                yield "subgroup", "caution", text


def _is_misjudged(ratio: Json, looks: int) -> bool:
    """Whether observed/expected is outside `RATIOS`, by more than chance over so many looks."""
    estimate = ratio["estimate"]
    if RATIOS[0] <= estimate <= RATIOS[1]:
        return False
    if ratio["low"] > RATIOS[1] or ratio["high"] < RATIOS[0]:
        return True
    widening = ndtri(TAIL / max(1, looks)) / ndtri(TAIL)
    return bool(abs(math.log(estimate)) > widening * math.log(ratio["high"] / estimate))


def _sample_size(report: Json) -> Iterator[Finding]:
    size, rows = report["sample_size"], report["cohort"]["rows"]
    if size is None:
        if report["cohort"]["events"] < 100:
            text = "With fewer than 100 events, these figures are too uncertain to settle much."
            yield "sample_size", "caution", text
    elif size["rows_needed"] is None:
        yield "sample_size", "caution", "The inputs explain too little for any cohort to suffice."
    else:
        text = (
            f"The cohort of {rows:,} is {'large enough' if size['enough'] else 'too small'} for"
            f" {size['parameters']} parameters: Riley's criteria ask for {size['rows_needed']:,}."
        )
        yield "sample_size", "info" if size["enough"] else "caution", text
