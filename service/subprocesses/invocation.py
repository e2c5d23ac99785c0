"""A function call as MessagePack. The function's annotations give the types to decode."""

import importlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, get_origin, get_type_hints

import numpy as np
import pydantic
from msgspec import Raw, Struct, msgpack

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Invocation(Struct):
    """A call without its first argument, which the process that runs it supplies."""

    module: str
    function: str
    arguments: dict[str, Raw]

    @classmethod
    def of(
        cls,
        function: Callable[Concatenate[Any, Arguments], object],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> "Invocation":
        _, *given = inspect.signature(function).bind(None, *args, **kwargs).arguments.items()
        arguments = {name: encode(value) for name, value in given}
        return cls(function.__module__, function.__name__, arguments)

    def run(self, first: object) -> Raw:
        function = getattr(importlib.import_module(self.module), self.function)
        types = _annotations(function)
        arguments = {name: _decode(raw, types[name]) for name, raw in self.arguments.items()}
        return encode(function(first, **arguments))


def result_of(function: Callable[..., Result], raw: Raw) -> Result:
    result: Result = _decode(raw, _annotations(function)["return"])
    return result


def encode(value: object) -> Raw:
    return Raw(msgpack.encode(value, enc_hook=_to_plain))


def _decode(raw: Raw, kind: Any) -> Any:
    return msgpack.decode(raw, type=kind, dec_hook=_from_plain)


_annotations = cache(get_type_hints)


def _to_plain(value: object) -> object:
    if isinstance(value, pydantic.BaseModel):
        # A request's unset fields mean "as before", so they must stay unset.
        return value.model_dump_json(by_alias=True, exclude_unset=True)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise NotImplementedError(type(value))


def _from_plain(kind: Any, value: Any) -> object:
    kind = get_origin(kind) or kind
    if issubclass(kind, pydantic.BaseModel):
        return kind.model_validate_json(value)
    return np.array(value) if kind is np.ndarray else kind(value)
