"""Prints each experiment's figures and draws its plots: python -m benchmarks.fractals"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from benchmarks.fractals.experiments import CENTRES, TASKS, WEIGHTS, WIDTHS, Results, run_all
from core.parallel import parallel_map
from service.reports.map_plot import draw_map

# Per panel: its title, the experiment and arm that it shows, and the label that colours it.
MAPS = [
    ("Raw fields, non-metric", "moderate", "raw", "class"),
    ("Raw fields, metric", "metric map", "raw", "class"),
    *(
        (arm, "moderate", arm, "class")
        for arm in ("MLP, 18-way", "MLP, dichotomy", "RBF, 18-way", "auto")
    ),
    *((f"RBF, {n} centres", "centres", f"{n} centres", "class") for n in (6, 18, 36)),
    *((f"{arm} (by column)", "weights", arm, "column") for arm in WEIGHTS),
]


def mean_and_error(runs: list[Results], key: tuple[str, str], figure: str) -> tuple[float, float]:
    values = [run[key].figures[figure] for run in runs]
    return np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))


def print_figures(runs: list[Results]) -> None:
    """Means over the seeds, and the standard error of the error on the dichotomy."""
    table = pl.DataFrame(
        {"experiment": key[0], "arm": key[1]}
        | {figure: mean_and_error(runs, key, figure)[0] for figure in result.figures}
        | {"dichotomy ±": mean_and_error(runs, key, "dichotomy")[1]}
        for key, result in runs[0].items()
    )
    with pl.Config(float_precision=3, tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160):
        print(table)


def draw_maps(run: Results, path: Path) -> None:
    figure = Figure(figsize=(9.6, 10), layout="constrained")
    for axes, (title, *key, label) in zip(figure.subplots(4, 3).flat, MAPS, strict=True):
        result = run[tuple(key)]
        draw_map(axes, result.points, label)
        for layer in axes.collections:
            layer.set_sizes([16])
        error, stress = result.figures["dichotomy"], result.figures["stress"]
        axes.set_title(f"{title}\nerror {error:.3f}, stress {stress:.2f}", fontsize=10)
    figure.savefig(path, dpi=80)


def draw_curves(runs: list[Results], path: Path) -> None:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = [
        *(
            (f"MLP, {task} training", "hidden units", WIDTHS, "widths", f"{task}, {{}} units")
            for task in TASKS
        ),
        ("RBF, 18-way training", "centres", CENTRES, "centres", "{} centres"),
    ]
    lines = {
        "own train": "own task, training images",
        "own test": "own task, test images",
        "dichotomy": "dichotomy on the representation",
    }
    raw = mean_and_error(runs, ("moderate", "raw"), "dichotomy")[0]
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, unit, steps, experiment, arm) in zip(row, panels, strict=True):
        for name, label in lines.items():
            found = [mean_and_error(runs, (experiment, arm.format(step)), name) for step in steps]
            axes.errorbar(steps, *np.transpose(found), marker="o", markersize=4, label=label)
        axes.axhline(raw, color="grey", linestyle="--", label="dichotomy on the raw fields")
        axes.set(title=title, xlabel=unit, xscale="log")
        axes.set_xticks(steps, map(str, steps))
        axes.minorticks_off()
    row[0].set_ylabel("error rate")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many; at least 2")
    parser.add_argument("--images", type=Path, default=Path("docs/images"))
    args = parser.parse_args()
    runs = parallel_map(run_all, range(args.seeds))
    print_figures(runs)
    draw_maps(runs[0], args.images / "fractal-maps.png")
    draw_curves(runs, args.images / "fractal-errors.png")


if __name__ == "__main__":
    main()
