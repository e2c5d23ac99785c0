"""An additive model as a zip of tables and a query, for use without the service."""

import io
import zipfile
from collections.abc import Iterator

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from core.arrays import Json
from core.errors import InputError
from core.inputs.description import recipe_of
from core.ranking.additive.curves import AdditiveScorer
from core.risk.model import RiskModel
from core.risk.report.curves import curves_section
from core.risk.sql import as_query
from core.tables.export import write_table
from service.models.types import Model

TEXTS = ("input", "label", "unit", "summary", "when", "value", "text")

_templates = Environment(
    loader=PackageLoader("service.reports"), undefined=StrictUndefined, trim_blocks=True
)


def points_archive(model: Model, reference: str) -> bytes:
    if not (isinstance(model, RiskModel) and isinstance(model.scorer, AdditiveScorer)):
        raise InputError(
            "not_additive",
            f"{reference} is not a table of points. Train a model with the method `additive`.",
        )
    rows = [row for curve in curves_section(model) or () for row in _rows(curve)]
    schema = dict.fromkeys(TEXTS, pl.String) | {"points": pl.Float64}
    scale, timed = model.scale, recipe_of(model.inputs) is not None
    curve = {
        "score": scale.scores,
        "log_odds": scale.log_odds,
        "probability": scale.probability(scale.scores),
    }
    readme = _templates.get_template("points.txt")
    files = {
        "README.txt": readme.render(model=model, reference=reference, timed=timed).encode(),
        "points.csv": _csv(pl.DataFrame(rows, schema, orient="row")),
        "probabilities.csv": _csv(pl.DataFrame(curve)),
    }
    if not timed:
        files["model.sql"] = as_query(model, model.scorer).encode()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _rows(curve: Json) -> Iterator[tuple[str | float | None, ...]]:
    heading = (curve["column"], curve["label"], curve["unit"], curve["summary"])
    when = "at" if curve["other"] is None else "is"
    for knot in curve["knots"]:
        yield *heading, when, str(knot["value"]), knot["text"], knot["points"]
    if curve["other"] is not None:
        yield *heading, "other", None, "any other value", curve["other"]
    yield *heading, "missing", None, "not recorded", curve["missing"]


def _csv(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    write_table(frame, "csv", buffer)
    return buffer.getvalue()
