"""The report's plots, as inline SVG. They hold numbers and our own words, never a user's text."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from pydantic import validate_call

from schemas.additive import Knot
from schemas.baselines import PairedNetBenefit, Workload
from schemas.cohorts import FollowUpUnit
from schemas.figures import CalibrationBin, Interval, LowestRisk, NetBenefit, RocPoint
from schemas.report import BandCurve, EffectPoint

Data = ParamSpec("Data")

INK, BLUE, GREY = "#1c2733", "#17558f", "#87929e"
AMBER = "#a86a00"
BAND_STYLES = {"low": ("#1e7a4f", ":"), "moderate": (GREY, "--"), "high": ("#b3372b", "-")}
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "wardrank",  # the same report gives the same page
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9edf1",
    "legend.frameon": False,
    "xtick.color": "#4d5966",
    "ytick.color": "#4d5966",
}
NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.3g}%".replace("-", "−"))


def _plot(
    width: float = 3.9, height: float = 3.0, bottom: float = 0.45, left: float = 0.6
) -> Callable[[Callable[Concatenate[Axes, Data], None]], Callable[Data, Markup]]:
    """Turn a function that draws on axes into one that returns SVG. Sizes are in inches."""

    def decorate(draw: Callable[Concatenate[Axes, Data], None]) -> Callable[Data, Markup]:
        # A template passes parts of the stored report, which become the annotated types here.
        draw = validate_call(config={"arbitrary_types_allowed": True})(draw)

        @wraps(draw)
        def render(*args: Data.args, **kwargs: Data.kwargs) -> Markup:
            with matplotlib.rc_context(STYLE):
                figure = Figure(figsize=(width, height))
                figure.subplots_adjust(left / width, bottom / height, 0.95, 0.96)
                axes = figure.add_subplot()
                axes.yaxis.set_major_formatter(PERCENT)
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
                draw(axes, *args, **kwargs)
                text = io.StringIO()
                figure.savefig(text, format="svg", metadata=NO_METADATA)
            svg = text.getvalue()
            return Markup(svg[svg.index("<svg") :])

        return render

    return decorate


def _whiskers(axes: Axes, x: list[float], rates: list[Interval]) -> None:
    low, high = [rate.low for rate in rates], [rate.high for rate in rates]
    axes.vlines(x, low, high, color=BLUE, linewidth=1)
    axes.plot(x, [rate.estimate for rate in rates], "o-", color=BLUE, markersize=4, linewidth=1.2)


def _label(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.xaxis.set_major_formatter(PERCENT)


@_plot()
def roc(axes: Axes, points: list[RocPoint]) -> None:
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="Chance")
    false_alarms = [1, *(1 - point.specificity for point in points), 0]
    axes.plot(
        false_alarms, [1, *(point.sensitivity for point in points), 0], color=BLUE, label="Model"
    )
    axes.set(xlim=(0, 1), ylim=(0, 1.005), yticks=np.linspace(0, 1, 6))
    axes.legend(loc="lower right", reverse=True)
    _label(axes, "1 − specificity", "Sensitivity")


@_plot()
def lowest_risk(axes: Axes, rows: list[LowestRisk], overall: float) -> None:
    axes.axhline(overall, linestyle="--", color=GREY, linewidth=1, label="All patients")
    _whiskers(axes, [row.fraction for row in rows], [row.rate for row in rows])
    axes.set(xlim=(0.05, 0.55), ylim=(0, 1.2 * axes.get_ylim()[1]))
    axes.legend(loc="upper left")
    _label(axes, "Lowest-risk fraction of patients", "Event rate")


@_plot()
def calibration(axes: Axes, curve: list[CalibrationBin]) -> None:
    predicted, observed = [bin.predicted for bin in curve], [bin.observed for bin in curve]
    top = min(1.01, 1.08 * max(*predicted, *(rate.high for rate in observed)))
    axes.plot([0, top], [0, top], "--", color=GREY, linewidth=1, label="Perfect")
    _whiskers(axes, predicted, observed)
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.legend(loc="lower right")
    _label(axes, "Predicted probability", "Observed event rate")


@_plot()
def decision_curve(axes: Axes, curve: list[NetBenefit], overall: float) -> None:
    thresholds, model = [row.threshold for row in curve], [row.model for row in curve]
    axes.plot(thresholds, model, color=BLUE, label="Act on the model's alerts")
    everyone = [row.treat_all for row in curve]
    axes.plot(thresholds, everyone, "--", color=GREY, linewidth=1, label="Act on everyone")
    axes.axhline(0, color=INK, linewidth=0.8, label="Act on no one")
    axes.set(xlim=(0, None), ylim=(-0.15 * overall, 1.1 * overall))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda benefit, _: f"{100 * benefit:.3g}"))
    axes.legend(loc="upper right")
    _label(axes, "Threshold probability", "Net benefit per 100 patients")


@_plot()
def workloads(axes: Axes, rows: list[Workload]) -> None:
    shares = [0, *(row.share for row in rows), 1]
    ours = [0, *(row.caught_by_model for row in rows), 1]
    theirs = [0, *(row.caught_by_baseline for row in rows), 1]
    style: Any = {"markersize": 4, "linewidth": 1.2, "markevery": slice(1, -1)}
    axes.plot(shares, ours, "o-", color=BLUE, label="Model", **style)
    axes.plot(shares, theirs, "s-.", color=AMBER, label="Score in use", **style)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="Chance")
    axes.set(xlim=(0, 1), ylim=(0, 1.02), yticks=np.linspace(0, 1, 6))
    axes.legend(loc="lower right")
    _label(axes, "Patients flagged", "Events caught")


@_plot()
def paired_net_benefit(axes: Axes, curve: list[PairedNetBenefit]) -> None:
    thresholds, ours, theirs, low, high = np.array(
        [(p.threshold, p.model, p.baseline, p.difference.low, p.difference.high) for p in curve]
    ).T
    axes.fill_between(thresholds, theirs + low, theirs + high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(thresholds, ours, color=BLUE, label="Model")
    axes.plot(thresholds, theirs, "-.", color=AMBER, label="Score in use")
    if curve[0].treat_all is not None:
        everyone = np.array([point.treat_all for point in curve])
        axes.plot(thresholds, everyone, "--", color=GREY, linewidth=1, label="Act on everyone")
    axes.axhline(0, color=INK, linewidth=0.8)
    top = max(ours.max(), theirs.max(), 0.001)
    axes.set(xlim=(0, None), ylim=(min(ours.min(), -0.15 * top), 1.15 * top))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda benefit, _: f"{100 * benefit:.3g}"))
    axes.legend(loc="upper right")
    _label(axes, "Threshold probability", "Net benefit per 100 patients")


@_plot()
def incidence(axes: Axes, curves: list[BandCurve], unit: FollowUpUnit) -> None:
    for curve in curves:
        colour, dashes = BAND_STYLES.get(curve.band, (AMBER, "-."))
        times, rates = [0, *(p.time for p in curve.points)], [p.event_rate for p in curve.points]
        middle, low, high = np.array([(0, 0, 0), *((r.estimate, r.low, r.high) for r in rates)]).T
        axes.fill_between(times, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(times, middle, dashes, color=colour, label=curve.band.capitalize())
    axes.set(xlim=(0, None), ylim=(0, None), xlabel=unit.capitalize(), ylabel="Had the event")
    axes.legend(loc="upper left", reverse=True)


@_plot(width=2.6, height=1.55, bottom=0.25, left=0.42)
def effect(axes: Axes, curve: list[EffectPoint], top: float) -> None:
    values = np.array([point.value for point in curve], dtype=np.float64)
    probability = [point.probability for point in curve]
    axes.plot(values, probability, "o-", color=BLUE, markersize=3.5, linewidth=1.2)
    axes.set_ylim(0, 1.1 * top)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


@_plot(width=2.6, height=1.55, bottom=0.25, left=0.42)
def points(axes: Axes, knots: list[Knot], lowest: float, highest: float) -> None:
    """All of a model's curves share one scale."""
    values = np.array([knot.value for knot in knots], dtype=np.float64)
    axes.axhline(0, color=GREY, linewidth=0.8)
    axes.plot(
        values, [knot.points for knot in knots], "o-", color=BLUE, markersize=3, linewidth=1.2
    )
    axes.set_ylim(lowest - 0.1, highest + 0.1)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:z.3g}".replace("-", "−")))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
