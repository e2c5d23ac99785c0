"""The paper's two figures, drawn from a study's result."""

import io

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from core.arrays import Json

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#666666"


def draw_study(study: Json) -> dict[str, bytes]:
    """PNG files, by name."""
    files = {}
    for name, draw in (("error-by-task-weight", _by_task_weight), ("error-by-size", _by_size)):
        figure = Figure(figsize=(6, 4), dpi=110, layout="constrained")
        axes = figure.subplots()
        draw(axes, study)
        axes.set_ylabel(_error_name(study["metric"]))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
        figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize="small")
        file = io.BytesIO()
        figure.savefig(file, format="png", metadata={"Software": None})
        files[f"{name}.png"] = file.getvalue()
    return files


def _by_task_weight(axes: Axes, study: Json) -> None:
    points = study["by_task_weight"]
    _curve(axes, points, "task_weight", "error", "Extra tasks", BLUE, "o-")
    _curve(axes, points, "task_weight", "shuffled", "Shuffled extra tasks", ORANGE, "s--")
    if untrained := study["untrained"]:
        mean, error = untrained["mean"], untrained["standard_error"]
        axes.axhline(mean, color=GREY, linestyle=":", label="Untrained weights")
        axes.axhspan(mean - error, mean + error, color=GREY, alpha=0.12, linewidth=0)
    axes.set_xlabel("λ, the weight of the extra tasks")
    axes.set_title(_title(study, f"{study['size']:,} rows"), fontsize="medium")


def _by_size(axes: Axes, study: Json) -> None:
    points, multitask = study["by_size"], f"Extra tasks (λ = {study['task_weight']:g})"
    _curve(axes, points, "size", "single_task", "Main task alone (λ = 0)", GREY, "s--")
    _curve(axes, points, "size", "multitask", multitask, BLUE, "o-")
    sizes = [point["size"] for point in points]
    axes.set_xscale("log")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.set_xlabel("Training and halt rows")
    axes.set_title(_title(study, "by size"), fontsize="medium")


def _curve(
    axes: Axes, points: list[Json], x: str, y: str, label: str, colour: str, style: str
) -> None:
    measured = [point for point in points if point[y]]
    axes.errorbar(
        [point[x] for point in measured],
        [point[y]["mean"] for point in measured],
        [point[y]["standard_error"] for point in measured],
        fmt=style,
        color=colour,
        label=label,
        markersize=4,
        capsize=3,
    )


def _title(study: Json, subject: str) -> str:
    method = study["method"].capitalize()
    return f"{method}, {subject}: mean ± standard error of {study['trials']} trials"


def _error_name(metric: Json) -> str:
    return {
        "auroc": "Rank-sum error (1 − AUROC)",
        "average_precision": "1 − average precision",
        "lowest_risk_rate": f"Event rate in the lowest-risk {metric['fraction']:.0%}",
    }[metric["name"]]
