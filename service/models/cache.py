"""Models in memory, ready to score."""

import threading
import time
from dataclasses import dataclass

import structlog

from core.errors import InputError
from core.state import flatten
from core.tables.cases import CaseReader
from service.models.files import ModelFiles
from service.models.types import Model, rehearse
from service.models.versions import Location, Versions
from service.storage.blobs import Blobs

log = structlog.get_logger()

MODEL_OVERHEAD_BYTES = 200_000  # beside its arrays


@dataclass
class LoadedModel:
    model: Model
    reader: CaseReader
    size: int
    used_at: float


class ModelCache:
    """Past its capacity, the models that have gone unused longest are dropped."""

    def __init__(self, blobs: Blobs, capacity_bytes: int) -> None:
        self._blobs = blobs
        self._capacity = capacity_bytes
        self._loaded: dict[Location, LoadedModel] = {}  # replaced whole, so readers need no lock
        self._changing = threading.Lock()
        self._followed: Versions | None = None

    def get(self, location: Location) -> LoadedModel:
        loaded = self._loaded.get(location) or self._load(location)
        loaded.used_at = time.monotonic()
        return loaded

    def follow(self, versions: Versions) -> None:
        """Forget deleted versions, and load those with an alias before anybody asks for them."""
        if versions is self._followed:
            return
        existing = {version.location for version in versions.newest_first}
        with self._changing:
            self._loaded = {key: item for key, item in self._loaded.items() if key in existing}
        for version in versions.newest_first:
            has_room = sum(item.size for item in self._loaded.values()) < self._capacity / 2
            if has_room and version.public.aliases and version.location not in self._loaded:
                try:
                    self._load(version.location)
                except InputError as error:
                    log.error("model cannot be loaded", model=version.reference, code=error.code)
        self._followed = versions

    def _load(self, location: Location) -> LoadedModel:
        model = ModelFiles.stored(self._blobs, location).model()
        rehearse(model)
        size = MODEL_OVERHEAD_BYTES + sum(array.nbytes for array in flatten(model)[1].values())
        loaded = LoadedModel(
            model, CaseReader(model.inputs, model.id_column), size, time.monotonic()
        )
        with self._changing:
            kept = {location: loaded}
            for key, item in sorted(self._loaded.items(), key=lambda pair: -pair[1].used_at):
                size += item.size
                if size <= self._capacity:
                    kept.setdefault(key, item)
            self._loaded = kept
        return loaded
