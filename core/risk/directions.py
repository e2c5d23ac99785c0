"""The inputs with which a job says that risk may only rise, or only fall."""

from collections.abc import Sequence

from core.errors import InputError
from core.inputs.kinds.base import Input
from core.risk.spec import RiskSpec

SIGNS = {"raises": 1, "lowers": -1}
METHOD = "additive"


def check_method(spec: RiskSpec) -> None:
    """Only `additive` keeps to a direction, and it cannot read words."""
    if spec.method == METHOD and spec.texts:
        raise InputError(
            "invalid_texts",
            f"The method {METHOD!r} gives a table of points, which cannot hold the words of"
            f" {spec.texts[0]!r}. Leave that input out, or use the method 'auto'.",
        )
    if spec.method != METHOD and (name := next(iter(_signs(spec)), None)) is not None:
        raise _invalid(name, f"needs the method {METHOD!r}: no other can keep to it")


def code_directions(spec: RiskSpec, inputs: Sequence[Input]) -> tuple[int, ...]:
    """For each input, the sign of the change in risk as its coded value grows; 0 if it is free."""
    signs = _signs(spec)
    for name in signs.keys() - {item.name for item in inputs}:
        raise _invalid(name, "would do nothing, since that is not an input")
    for item in inputs:
        if item.name in signs and not item.sense:
            raise _invalid(
                item.name,
                "needs a number or a yes/no, and that is a category. Code it as numbers in their"
                " order, and leave it out of `categorical`",
            )
    return tuple(signs.get(item.name, 0) * item.sense for item in inputs)


def _signs(spec: RiskSpec) -> dict[str, int]:
    return {name: SIGNS[said.direction] for name, said in spec.columns.items() if said.direction}


def _invalid(name: str, fault: str) -> InputError:
    return InputError("invalid_direction", f"The `direction` of {name!r} {fault}.")
