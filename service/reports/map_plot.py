"""Draws a map."""

import io
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from core.arrays import Floats
from core.errors import InputError

MARKERS = "os^Dv"
MOST_LISTED = 24  # classes in the legend
LONGEST_NAME = 30


def map_png(
    points: pl.DataFrame,
    colour_by: str | None = None,
    new_cases: Floats | None = None,
    title: str = "",
) -> bytes:
    """`points` has `x`, `y` and labels; `new_cases` is (cases, 2), drawn over them as crosses."""
    if colour_by is not None and colour_by not in points.columns:
        labels = ", ".join(repr(name) for name in points.columns[2:])
        raise InputError("unknown_column", f"The map has no label {colour_by!r}. It has {labels}.")
    figure = Figure(figsize=(7.5, 5.5), layout="constrained")
    axes = figure.add_subplot()
    names = draw_map(axes, points, colour_by)
    handles = list(axes.collections[: len(names)])
    if new_cases is not None:
        (x, y), size = new_cases.T, _marker_size(len(new_cases))
        handles.append(axes.scatter(x, y, s=size, c="black", marker="x", linewidths=1))
        names.append("new cases")
    if names:
        legend = figure.legend(handles, names, loc="outside right upper", frameon=False)
        legend.set_title(colour_by[:LONGEST_NAME] if colour_by and len(names) > 1 else "")
        for text in [legend.get_title(), *legend.get_texts()]:
            text.set_parse_math(False)
        for handle in legend.legend_handles:
            if handle is not None:
                handle.set(sizes=[30], alpha=1)
    axes.set_title(title, parse_math=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()


def draw_map(axes: Axes, points: pl.DataFrame, colour_by: str | None) -> list[str]:
    """Draw one layer for each class. Returns the legend's names, which match the first layers."""
    style: dict[str, Any] = {"s": _marker_size(len(points)), "alpha": 0.75, "linewidths": 0}
    axes.set(xticks=[], yticks=[])  # The axes of a map mean nothing; only its distances do.
    axes.set_aspect("equal", adjustable="datalim")
    if colour_by is None:
        axes.scatter(points["x"], points["y"], **style)
        return []
    if points[colour_by].dtype.is_float():
        dots = axes.scatter(points["x"], points["y"], c=points[colour_by], **style)
        axes.figure.colorbar(dots).set_label(colour_by, parse_math=False)
        return []
    classes = points[colour_by].cast(pl.String).fill_null("(no label)")
    counts = dict(classes.rename("class").value_counts().iter_rows())
    by_size = sorted(counts, key=lambda name: (-counts[name], name))
    listed = sorted(by_size[:MOST_LISTED])
    for index, name in enumerate(listed + by_size[MOST_LISTED:]):
        rows = points.filter(classes == name)
        axes.scatter(
            rows["x"],
            rows["y"],
            color=matplotlib.colormaps["tab10"](index % 10),
            marker=MARKERS[index // 10 % len(MARKERS)],
            zorder=1 - counts[name] / len(points),  # A large class must not bury a small one.
            **style,
        )
    return [name[:LONGEST_NAME] for name in listed]


def _marker_size(count: int) -> float:
    return float(np.clip(400 / np.sqrt(max(count, 1)), 4, 36))
