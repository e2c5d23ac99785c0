"""Every experiment, on the images of one seed."""

from benchmarks.fractals.problem import Problem, Result
from core.examples.fractals import SPACINGS
from core.ldr.linear import LinearLearner
from core.ldr.mlp import STEPS, MlpLearner
from core.ldr.rbf import RbfLearner

UNITS = 5
WIDTHS = (2, 3, 5, 10, 20, 40)
CENTRES = (6, 18, 24, 30, 36, 72)
TASKS = {"18-way": ("class", 18), "dichotomy": ("dichotomy", 2)}
WEIGHTS = {
    "class 1, row 0.1": {"class": 1, "row": 0.1},
    "row 1, column 0.75": {"row": 1, "column": 0.75},
    "row 0.05, column 1": {"row": 0.05, "column": 1},
}

Results = dict[tuple[str, str], Result]  # by experiment and arm


def run_all(seed: int) -> Results:
    problems = {spacing: Problem(spacing, seed) for spacing in SPACINGS}
    moderate = problems["moderate"]
    experiments = {spacing: extractors(problem) for spacing, problem in problems.items()} | {
        "widths": widths(moderate),
        "centres": {
            f"{count} centres": moderate.extract({"rbf": RbfLearner(18, seed, count)}, {"class": 1})
            for count in CENTRES
        },
        "weights": {
            name: moderate.extract({"mlp": MlpLearner(UNITS, seed, hidden=0)}, weights)
            for name, weights in WEIGHTS.items()
        },
        "metric map": {"raw": moderate.raw(metric=True)},
    }
    return {(name, arm): found for name, arms in experiments.items() for arm, found in arms.items()}


def extractors(problem: Problem) -> dict[str, Result]:
    seed = problem.seed
    results = {"raw": problem.raw()}
    for task, (column, classes) in TASKS.items():
        learners = {"MLP": MlpLearner(UNITS, seed, hidden=0), "RBF": RbfLearner(classes, seed, 72)}
        for name, learner in learners.items():
            results[f"{name}, {task}"] = problem.extract({name: learner}, {column: 1})
    auto = {
        "mlp": MlpLearner(UNITS, seed),
        "rbf": RbfLearner(UNITS, seed),
        "linear": LinearLearner(UNITS),
    }
    return results | {"auto": problem.extract(auto, {"class": 1, "row": 1, "column": 1})}


def widths(problem: Problem) -> dict[str, Result]:
    """Trained to the end, as halting early would hide the overfitting that is looked for."""
    return {
        f"{task}, {width} units": problem.extract(
            {"mlp": MlpLearner(width, problem.seed, hidden=0, settings=[{"steps": STEPS[-1]}])},
            {column: 1},
        )
        for task, (column, _) in TASKS.items()
        for width in WIDTHS
    }
