"""One self-contained HTML page, with no script and nothing to fetch."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from core.arrays import Json
from core.timeline.clock import duration
from schemas.cohorts import About
from service.reports import plots

DASH = "–"


def render_report(report: Json, title: str) -> str:
    """The page for a report as it is stored, of any kind of model."""
    if "auroc" not in report:  # a representation, or a transfer model that does not rank
        return _environment.get_template("representation.html").render(report=report, title=title)
    outcome = report["about"]["outcome"] or f"“{report['outcome']['column']}”"
    event = About.model_construct(outcome=outcome, horizon=report["about"]["horizon"]).event
    return _environment.get_template("report.html").render(report=report, title=title, event=event)


def _number(value: float, form: str) -> str:
    return f"{value:{form}}".replace("-", "−")


def _interval(figure: Json | None, form: str) -> Markup:
    if figure is None:
        return Markup(DASH)
    estimate, low, high = (
        _number(figure[key], form.replace(".", "z.")) for key in ("estimate", "low", "high")
    )
    return Markup('{} <span class="range">({} to {})</span>').format(
        estimate, low.removesuffix("%"), high.removesuffix("%")
    )


def _signed(points: float) -> str:
    return _number(points, "+z.2f")


def _percent(share: float | None, digits: int = 1) -> str:
    return DASH if share is None else f"{share:.{digits}%}"


def _rate(share: float) -> str:
    """A share as a percentage with no trailing zeros: 0.025 is 2.5%, and 0.03 is 3%."""
    return f"{100 * share:g}%"


def _count(count: int | None) -> str:
    return DASH if count is None else f"{count:,}"


def _plain(value: Any) -> str:
    """Any JSON value on one line."""
    match value:
        case dict():
            return "; ".join(f"{key}: {_plain(item)}" for key, item in value.items())
        case list() | tuple():
            return ", ".join(_plain(item) for item in value)
        case bool():
            return "yes" if value else "no"
        case float():
            return _number(value, ",.0f" if abs(value) >= 10_000 else ".4g")
        case _:
            return DASH if value is None else str(value)


_environment = Environment(
    loader=PackageLoader("service.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["plots"] = plots
_environment.filters.update(
    signed=_signed,
    interval=_interval,
    percent=_percent,
    rate=_rate,
    count=_count,
    plain=_plain,
    duration=duration,
)
