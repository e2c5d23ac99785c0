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
    header = {"fields": message.fields, "size": len(message.payload)}
    pipe.write(orjson.dumps(header, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))
    pipe.write(message.payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """The next message, or None once the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    header = orjson.loads(line)
    payload = pipe.read(header["size"])
    return Message(header["fields"], payload) if len(payload) == header["size"] else None
