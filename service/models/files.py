"""A version's files: a JSON manifest, which holds the checksums of the arrays and the rest."""

import hashlib
import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import orjson
import polars as pl

from core.arrays import Json
from core.errors import InputError
from core.formats.migrations import migrate_report, migrations_from
from core.formats.state import flatten, format_of, restore
from core.risk.validation import Validation
from schemas.models import ModelSummary
from service.errors import NotFound
from service.models.types import Model
from service.models.versions import Location
from service.storage.blobs import Blobs
from service.storage.folders import new_folder
from service.storage.stores import Stores

MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"
REPORT = "report.json"
# These have an entry for each row, so they are kept apart and never loaded for scoring.
VALIDATION = "validation.json"
VALIDATION_ARRAYS = "validation.npz"
POINTS = "points.parquet"
ROWS = "rows.parquet"
PARTS = (ARRAYS, REPORT, VALIDATION, VALIDATION_ARRAYS, POINTS, ROWS)


def write_model(
    stores: Stores,
    model: Model,
    summary: ModelSummary,
    report: Json,
    validation: Validation | None = None,
    points: pl.DataFrame | None = None,
    rows: pl.DataFrame | None = None,
) -> Location:
    stored, arrays = flatten(model)
    parts = {ARRAYS: _npz(arrays), REPORT: _json(report)}
    if validation is not None:
        parts |= validation_parts(validation)
    for name, frame in ((POINTS, points), (ROWS, rows)):
        if frame is not None:
            buffer = io.BytesIO()
            frame.write_parquet(buffer)
            parts[name] = buffer.getvalue()
    manifest = _json(
        {
            "format_version": stored["format"],
            "summary": summary.model_dump(),
            "sha256": {name: sha256(content) for name, content in parts.items()},
            "model": stored["tree"],
        }
    )
    folder = new_folder(stores, "models")
    for name, content in (parts | {MANIFEST: manifest}).items():
        stores.blobs.put(f"{folder}/{name}", content)
    return Location(folder, sha256(manifest))


def pack_model(model: Model) -> tuple[bytes, bytes]:
    """The model as bytes, to send to a child process."""
    tree, arrays = flatten(model)
    return _json(tree), _npz(arrays)


def unpack_model(tree: bytes, arrays: bytes) -> Model:
    model: Model = restore(orjson.loads(tree), _arrays(arrays))
    return model


def validation_parts(validation: Validation) -> dict[str, bytes]:
    tree, arrays = flatten(validation)
    return {VALIDATION: _json(tree), VALIDATION_ARRAYS: _npz(arrays)}


def read_validation(read: Callable[[str], bytes]) -> Validation:
    validation: Validation = restore(
        orjson.loads(read(VALIDATION)), _arrays(read(VALIDATION_ARRAYS))
    )
    return validation


def read_evaluation_report(read: Callable[[str], bytes]) -> Json:
    """An evaluation has no manifest: its report is of the same format as its validation."""
    return migrate_report(orjson.loads(read(REPORT)), format_of(orjson.loads(read(VALIDATION))))


class ModelFiles:
    """Reads a version's files, and verifies each one's checksum before parsing it."""

    def __init__(self, read: Callable[[str], bytes], manifest_sha256: str) -> None:
        self._read = read
        self._checksums = {MANIFEST: manifest_sha256}
        self._manifest = orjson.loads(self.read(MANIFEST))
        self._format = self._manifest["format_version"]
        migrations_from(self._format)  # refuses the format of a later release
        self._checksums |= {name: self._manifest["sha256"].get(name) for name in PARTS}

    @classmethod
    def stored(cls, blobs: Blobs, location: Location) -> "ModelFiles":
        return cls(lambda name: blobs.read(f"{location.folder}/{name}"), location.manifest_sha256)

    @property
    def names(self) -> list[str]:
        return [name for name, checksum in self._checksums.items() if checksum]

    @property
    def summary(self) -> Json:
        return dict(self._manifest["summary"])

    def read(self, name: str) -> bytes:
        try:
            content = self._read(name)
        except (NotFound, KeyError):  # from a store, or from an archive
            raise damaged(f"its file {name} is missing") from None
        if sha256(content) != self._checksums[name]:
            raise damaged(f"its file {name} does not match its checksum")
        return content

    def model(self) -> Model:
        stored = {"format": self._format, "tree": self._manifest["model"]}
        model: Model = restore(stored, _arrays(self.read(ARRAYS)))
        return model

    def report(self) -> Json:
        return migrate_report(orjson.loads(self.read(REPORT)), self._format)

    def validation(self) -> Validation:
        """Every model that ranks has one."""
        return read_validation(self.read)

    def points(self) -> pl.DataFrame | None:
        return pl.read_parquet(self.read(POINTS)) if POINTS in self.names else None

    def rows(self) -> pl.DataFrame | None:
        """What a model that does not rank has in place of a validation."""
        return pl.read_parquet(self.read(ROWS)) if ROWS in self.names else None


def damaged(fault: str) -> InputError:
    return InputError(
        "damaged_model", f"The model is damaged: {fault}. Use a backup's copy, or train it again."
    )


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _json(tree: Any) -> bytes:
    return orjson.dumps(tree, option=orjson.OPT_SERIALIZE_NUMPY)


def _arrays(content: bytes) -> dict[str, Any]:
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        return dict(arrays)


def _npz(arrays: Mapping[str, Any]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()
