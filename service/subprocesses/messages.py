"""Messages between a process and its child: a length, then that many bytes of MessagePack."""

from typing import IO, Any

from msgspec import Raw, Struct, msgpack

from service.failures import Failure
from service.subprocesses.invocation import encode

LENGTH_BYTES = 8


class Report(Struct, tag=True):
    """How far a task has got."""

    progress: float
    stage: str
    curve: list[float]


class Returned(Struct, tag=True):
    result: Raw


class Raised(Struct, tag=True):
    failure: Failure


Reply = Report | Returned | Raised


def send(pipe: IO[bytes], message: object) -> None:
    content = memoryview(encode(message))
    pipe.writelines((len(content).to_bytes(LENGTH_BYTES), content))
    pipe.flush()


def receive(pipe: IO[bytes], kind: Any) -> Any:
    """The next message, or None once the other side has gone."""
    length = int.from_bytes(pipe.read(LENGTH_BYTES))
    content = pipe.read(length)
    return msgpack.decode(content, type=kind) if content and len(content) == length else None
