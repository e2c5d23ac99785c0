"""Whether the model is better than the scores in use, in words."""

import math
from collections.abc import Iterator
from itertools import groupby

from core.arrays import Json
from core.cells.text import list_some
from core.risk.report.comparisons import WORDS

USUAL_WORKLOAD = 0.1  # where there is no high band to say what the site can attend to
MANY_UNSCORED = 0.2
FEW_LEVELS = 10  # A score with no more loses much of its AUROC through ties.
ROLES = {
    "input": "{} is among the job's inputs, so this shows what the model adds to that score, and"
    " not that it could replace it.",
    "extra_task": "{} taught the model as an extra task. The model does not read it when scoring.",
}


def statement(item: Json, high_share: float) -> str:
    """The quoted workload is the nearest in ratio to the high band's, whoever it favours."""
    title, details = item["title"], item["baseline"]
    gain = item["auroc_difference"]
    text = (
        f"The model {WORDS[item['verdict']]} {title}, the score in use (AUROC"
        f" {details['model_auroc']['estimate']:.3f} against {item['auroc']['estimate']:.3f};"
        f" difference {gain['estimate']:+.3f}, {gain['low']:+.3f} to {gain['high']:+.3f})."
    )
    if details["workloads"]:
        wanted = high_share or USUAL_WORKLOAD
        at = min(details["workloads"], key=lambda row: abs(math.log(row["share"] / wanted)))
        text += (
            f" {title} at {at['cut']} flags {at['share']:.0%} of patients and catches"
            f" {at['caught_by_baseline']:.0%} of the events. Flagging as many, the model catches"
            f" {at['caught_by_model']:.0%} ({_points(at['difference'])})."
        )
    if behind := _behind(details):
        text += f" The model catches fewer events than {title} does at {list_some(behind, 3)}."
    if _by_ties(item):
        text += (
            f" The gain in AUROC may come from ties alone: {title} has few levels, and at none"
            " of its cuts is the model shown to catch more."
        )
    return text


def answers(report: Json, is_undone: bool) -> Iterator[tuple[str, str]]:
    """Each is a level and a text. `is_undone` if a leak or an overlap may explain the figures."""
    for item in _baselines(report):
        is_doubted = is_undone or any(_doubts(item))
        is_good = item["verdict"] == "better" and not (
            is_doubted or _behind(item["baseline"]) or _by_ties(item)
        )
        doubt = " Read the cautions below before relying on this." * is_doubted
        yield "info" if is_good else "caution", item["statement"] + doubt


def baseline_findings(report: Json) -> Iterator[tuple[str, str]]:
    """What stands behind the answers."""
    for item in _baselines(report):
        title, details = item["title"], item["baseline"]
        yield from (("caution", text) for text in _doubts(item))
        if details["role"]:
            yield "info", ROLES[details["role"]].format(title)
        yield from _unscored(title, details)
        yield from _net_benefit(title, details["net_benefit"])
        if moves := details["moves"]:
            events, others = moves["events"], moves["non_events"]
            text = (
                f"With as many patients at each level as {title} has, the model moves"
                f" {events['up']:.0%} of those who had the event up and {events['down']:.0%} down."
                f" Of the others it moves {others['up']:.0%} up and {others['down']:.0%} down."
            )
            yield "info", text


def _baselines(report: Json) -> list[Json]:
    return [item for item in report["comparisons"] if item["baseline"]]


def _points(figure: Json) -> str:
    estimate, low, high = (100 * figure[key] for key in ("estimate", "low", "high"))
    return f"{estimate:+z.1f} points, {low:+z.1f} to {high:+z.1f}"


def _behind(details: Json) -> list[str]:
    return [row["cut"] for row in details["workloads"] if row["difference"]["high"] < -1e-9]


def _by_ties(item: Json) -> bool:
    cuts = item["baseline"]["workloads"]
    is_ahead = any(row["difference"]["low"] > 0 for row in cuts)
    return item["verdict"] == "better" and 0 < len(cuts) < FEW_LEVELS and not is_ahead


def _doubts(item: Json) -> Iterator[str]:
    """Signs that the column was misread, which would flatter the model."""
    title = item["title"]
    if item["auroc"]["low"] <= 0.5:
        yield (
            f"{title} is not shown to rank these patients better than chance, so it is easy to"
            " beat. Check its `riskier`, and that it is meant for this outcome."
        )
    for value in item["baseline"]["out_of_order"]:
        yield (
            f"The event rate where {title} is {value} does not fit that end of the scale. If it is"
            " a code for no score, the comparison flatters the model: list it in `no_score`."
        )


def _unscored(title: str, details: Json) -> Iterator[tuple[str, str]]:
    scored, unscored = details["scored"], details["unscored"]
    if not unscored["rows"]:
        return
    share = unscored["rows"] / (scored["rows"] + unscored["rows"])
    text = (
        f"{title} is missing for {unscored['rows']:,} of the patients ({share:.1%}), so the"
        f" comparison is of the other {scored['rows']:,}."
    )
    differs = False
    if (rate := unscored["event_rate"]) and (others := scored["event_rate"]):
        differs = rate["low"] > others["high"] or rate["high"] < others["low"]
        text += (
            f" Without a score the event rate was {rate['estimate']:.1%}, against"
            f" {others['estimate']:.1%} with one."
        )
    if area := unscored["model_auroc"]:
        text += f" The model's AUROC on those without was {area['estimate']:.3f}."
    yield "caution" if differs or share >= MANY_UNSCORED else "info", text


def _net_benefit(title: str, curve: list[Json]) -> Iterator[tuple[str, str]]:
    def side(point: Json) -> str:
        gain = point["difference"]
        return "more" if gain["low"] > 0 else "less" if gain["high"] < 0 else ""

    if not curve:
        return
    spans: dict[str, list[str]] = {"more": [], "less": [], "": []}
    for way, points in groupby(curve, side):
        spans[way].append(_span(list(points)))
    found = [
        f"{way} net benefit than {title} at these thresholds: {', '.join(spans[way])}"
        for way in ("more", "less")
        if spans[way]
    ]
    if found:
        rest = " At the others, neither is shown to be better." * bool(spans[""])
        text = f"Acting on the model gives {'; and '.join(found)}.{rest}"
    else:
        text = (
            f"Acting on the model is not shown to give more net benefit than {title} at any"
            f" threshold tried ({_span(curve)})."
        )
    yield "info" if spans["more"] and not spans["less"] else "caution", text


def _span(points: list[Json]) -> str:
    ends = dict.fromkeys(f"{100 * point['threshold']:g}%" for point in (points[0], points[-1]))
    return " to ".join(ends)
