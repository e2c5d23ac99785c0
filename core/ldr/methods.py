"""The methods of an `ldr` job, and their options."""

from dataclasses import dataclass

from core.errors import InputError
from core.ldr.learner import Learner
from core.ldr.linear import LinearLearner
from core.ldr.mlp import HIDDEN, MlpLearner
from core.ldr.rbf import CENTRES, RbfLearner
from core.ldr.spec import LdrSpec

METHODS = {
    "auto": ("mlp", "rbf", "linear"),  # the slowest first, so that the threads finish together
    "mlp": ("mlp",),
    "rbf": ("rbf",),
    "linear": ("linear",),
}
MAPS = ("nonmetric", "metric")
DIMENSIONS = 5
MOST_DIMENSIONS = 64


@dataclass(frozen=True)
class Count:
    """An option that is a whole number."""

    default: int
    least: int
    most: int
    learner: str | None = None  # the one that it belongs to, if any


COUNTS = {
    "hidden": Count(HIDDEN, 0, 512, "mlp"),
    "centres": Count(CENTRES, 2, 2_000, "rbf"),
    "landmarks": Count(300, 10, 2_000),
}


@dataclass(frozen=True)
class Method:
    learners: dict[str, Learner]
    dimensions: int
    landmarks: int
    metric_map: bool


def plan_method(spec: LdrSpec, features: int, classes: int) -> Method:
    """`features` is how many the inputs give, and `classes` how many all the labels have."""
    if spec.method not in METHODS:
        raise InputError(
            "unknown_method", f"There is no method {spec.method!r}. Use {', '.join(METHODS)}."
        )
    counts = _counts(spec)
    most, reason = _most_dimensions(spec.method, features, classes, counts["hidden"])
    default = most if spec.method == "rbf" else min(DIMENSIONS, most)
    dimensions = default if spec.dimensions is None else spec.dimensions
    if dimensions < 1:
        raise InputError("invalid_dimensions", "`dimensions` must be at least 1.")
    if dimensions > most:
        raise InputError(
            "too_many_dimensions",
            f"`dimensions` is {dimensions}, but the method {spec.method!r} can give at most"
            f" {most} here: {reason}. Ask for fewer.",
        )
    learners: dict[str, Learner] = {
        "mlp": MlpLearner(dimensions, spec.seed, counts["hidden"]),
        "rbf": RbfLearner(dimensions, spec.seed, counts["centres"]),
        "linear": LinearLearner(dimensions),
    }
    chosen = {name: learners[name] for name in METHODS[spec.method]}
    return Method(chosen, dimensions, counts["landmarks"], spec.options.get("map") == "metric")


def _counts(spec: LdrSpec) -> dict[str, int]:
    learners = (None, *METHODS[spec.method])
    known = ["map", *(name for name, count in COUNTS.items() if count.learner in learners)]
    for name, value in spec.options.items():
        if name not in known:
            raise InputError(
                "unknown_option",
                f"The method {spec.method!r} has no option {name!r}. It has: {', '.join(known)}.",
            )
        if name == "map":
            valid, wanted = value in MAPS, " or ".join(MAPS)
        else:
            count = COUNTS[name]
            valid = type(value) is int and count.least <= value <= count.most
            wanted = f"a whole number from {count.least} to {count.most}"
        if not valid:
            raise InputError("invalid_option", f"The option {name!r} must be {wanted}.")
    return {name: spec.options.get(name, count.default) for name, count in COUNTS.items()}


def _most_dimensions(method: str, features: int, classes: int, hidden: int) -> tuple[int, str]:
    if method == "rbf":
        return classes, "it has one output for each class of each label"
    limits = [(MOST_DIMENSIONS, "that is the limit of a low-dimensional representation")]
    if "linear" in METHODS[method]:
        limits.append((features, "the inputs themselves have no more"))
    if "mlp" in METHODS[method] and hidden:
        limits.append((hidden, "the `hidden` layer before the narrow one has no more units"))
    return min(limits)
