"""Models in memory, ready to score."""

import threading
import time
from dataclasses import dataclass

import structlog

from core.compiled import load_cached_loops
from core.formats.state import flatten
from core.inputs.cases import CaseReader
from core.risk.drift import Counter
from service.failures import Failure
from service.models.cost import Cost, warm_up
from service.models.files import ModelFiles
from service.models.types import Model, actions, ranker
from service.models.versions import Location, Versions
from service.storage.blobs import Blobs

log = structlog.get_logger()

MODEL_OVERHEAD_BYTES = 200_000  # in addition to its arrays


@dataclass
class LoadedModel:
    model: Model
    reader: CaseReader
    counter: Counter | None  # for drift, where the model ranks
    cost: Cost
    size: int
    used_at: float


class ModelCache:
    """When it is full, the least recently used models are dropped."""

    def __init__(self, blobs: Blobs, capacity_bytes: int) -> None:
        self._blobs = blobs
        self._capacity = capacity_bytes
        self._loaded: dict[Location, LoadedModel] = {}  # replaced whole, so readers need no lock
        self._changing = threading.Lock()
        self._followed: Versions | None = None

    def peek(self, location: Location) -> LoadedModel | None:
        """The model if it is in memory. Never waits, so the event loop may call it."""
        if loaded := self._loaded.get(location):
            loaded.used_at = time.monotonic()
        return loaded

    def get(self, location: Location) -> LoadedModel:
        if loaded := self.peek(location):
            return loaded
        with self._changing:  # Many requests for a new model load it once.
            return self.peek(location) or self._keep(
                location, ModelFiles.stored(self._blobs, location).model()
            )

    def put(self, location: Location, model: Model) -> LoadedModel:
        with self._changing:
            return self._keep(location, model)

    def follow(self, versions: Versions) -> None:
        """Forget deleted versions, and load those that are likely to be asked for."""
        if versions is self._followed:
            return
        if not versions.newest_first:
            load_cached_loops()  # so that the first model's first request need not
        existing = {version.location for version in versions.newest_first}
        with self._changing:
            self._loaded = {key: item for key, item in self._loaded.items() if key in existing}
        in_use = [version for version in versions.newest_first if not version.public.retired]
        for version in (*(version for version in in_use if version.public.aliases), *in_use[:1]):
            has_room = sum(item.size for item in self._loaded.values()) < self._capacity / 2
            if has_room and version.location not in self._loaded:
                try:
                    self.get(version.location)
                except Exception as error:
                    failure = Failure.of(error)
                    if failure.is_outage:
                        raise
                    log.error(
                        "model cannot be loaded",
                        model=version.reference,
                        code=failure.code,
                        trace=failure.trace,
                    )
        self._followed = versions

    def _keep(self, location: Location, model: Model) -> LoadedModel:
        size = MODEL_OVERHEAD_BYTES + sum(array.nbytes for array in flatten(model)[1].values())
        reader = CaseReader(model.inputs, model.id_column)
        cost = warm_up(model, reader)
        counter = Counter(ranker(model)) if "rank" in actions(model) else None
        loaded = LoadedModel(model, reader, counter, cost, size, time.monotonic())
        kept = {location: loaded}
        for key, item in sorted(self._loaded.items(), key=lambda pair: -pair[1].used_at):
            size += item.size
            if size <= self._capacity:
                kept[key] = item
        self._loaded = kept
        return loaded
