"""The methods of an `ldr` job, and their options, whose ranges are in `schemas`."""

from dataclasses import dataclass

from core.arrays import Json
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
DIMENSIONS = 5
MOST_DIMENSIONS = 64
DEFAULTS = {"hidden": HIDDEN, "centres": CENTRES, "landmarks": 300, "map": "nonmetric"}
LEARNER_OPTIONS = {"hidden": "mlp", "centres": "rbf"}  # options that only one learner has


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
    _check_options_suit_method(spec)
    options: Json = DEFAULTS | spec.options
    most, reason = _most_dimensions(spec.method, features, classes, options["hidden"])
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
        "mlp": MlpLearner(dimensions, spec.seed, options["hidden"]),
        "rbf": RbfLearner(dimensions, spec.seed, options["centres"]),
        "linear": LinearLearner(dimensions),
    }
    chosen = {name: learners[name] for name in METHODS[spec.method]}
    return Method(chosen, dimensions, options["landmarks"], options["map"] == "metric")


def _check_options_suit_method(spec: LdrSpec) -> None:
    learners = (None, *METHODS[spec.method])
    known = [name for name in DEFAULTS if LEARNER_OPTIONS.get(name) in learners]
    for name in spec.options:
        if name not in known:
            raise InputError(
                "unknown_option",
                f"The method {spec.method!r} has no option {name!r}. It has: {', '.join(known)}.",
            )


def _most_dimensions(method: str, features: int, classes: int, hidden: int) -> tuple[int, str]:
    if method == "rbf":
        return classes, "it has one output for each class of each label"
    limits = [(MOST_DIMENSIONS, "that is the limit of a low-dimensional representation")]
    if "linear" in METHODS[method]:
        limits.append((features, "the inputs themselves have no more"))
    if "mlp" in METHODS[method] and hidden:
        limits.append((hidden, "the `hidden` layer before the narrow one has no more units"))
    return min(limits)
