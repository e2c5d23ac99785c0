"""Messages between a process and its child: a line of JSON, then the bytes that it announces."""

from dataclasses import dataclass
from typing import IO

import orjson

from core.arrays import Json


@dataclass(frozen=True)
class Message:
    fields: Json
    payload: bytes = b""


def send(pipe: IO[bytes], message: Message) -> None:
    write(pipe, encode(message))


def encode(message: Message) -> tuple[bytes, bytes]:
    header = {"fields": message.fields, "size": len(message.payload)}
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(header, option=options), message.payload


def write(pipe: IO[bytes], encoded: tuple[bytes, bytes]) -> None:
    pipe.writelines(encoded)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """The next message, or None once the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    header = orjson.loads(line)
    payload = pipe.read(header["size"])
    return Message(header["fields"], payload) if len(payload) == header["size"] else None
