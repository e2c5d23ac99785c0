"""The page for a representation, or for a transfer model that does not rank."""

from core.arrays import Json
from service.reports.page import environment


def render_representation(report: Json, title: str) -> str:
    return environment.get_template("representation.html").render(report=report, title=title)
