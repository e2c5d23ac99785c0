"""Replies that are files."""

from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, BinaryIO

from fastapi.responses import StreamingResponse

from service.settings import MEBIBYTE

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".parquet": "application/vnd.apache.parquet",
    ".png": "image/png",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}

SILENT_TRIAL: dict[int | str, dict[str, Any]] = {
    202: {"description": "A silent trial: the cases were recorded, and no answer is given"}
}


def download(name: str, chunks: Iterator[bytes]) -> StreamingResponse:
    """`name` is ours or a checked one, never a user's free text."""
    # Reading starts here, so that a store that is down gives an error, not a truncated 200.
    first = next(chunks, b"")
    return StreamingResponse(
        chain([first], chunks),
        media_type=MEDIA_TYPES[PurePosixPath(name).suffix],
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def chunks_of(file: BinaryIO) -> Iterator[bytes]:
    """An open file can still be read after its scratch folder is removed."""
    with file:
        while chunk := file.read(MEBIBYTE):
            yield chunk


def answers(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`, for a reply that has no pydantic model."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}
