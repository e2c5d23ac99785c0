"""The program of the API's subprocesses that score large batches."""

import gc
from contextlib import AbstractContextManager
from functools import cache

from core.progress import Progress
from service.catalogue import REFRESH_SECONDS, Catalogue
from service.hospital.tasks import TASKS
from service.models.cache import ModelCache
from service.periodic import every
from service.processes.host import host
from service.processes.protocol import Message
from service.scoring.answers import Question, answer
from service.storage.stores import Stores


def score(stores: Stores, message: Message, _: Progress) -> Message:
    question = Question.from_json(message.fields)
    loaded = _models(stores).get(question.location)
    reply = answer(loaded, question, message.payload, stores.limits)
    counted = reply.counted and reply.counted._asdict()
    return Message({"cases": reply.cases, "counted": counted}, reply.body)


def following_the_catalogue(stores: Stores) -> AbstractContextManager[None]:
    """As the API does, so that a batch finds its model loaded, in an outage too."""
    catalogue, models = Catalogue(stores.database, stores.settings.outage_seconds), _models(stores)
    return every(REFRESH_SECONDS, lambda: models.follow(catalogue.refresh().versions))


@cache
def _models(stores: Stores) -> ModelCache:
    return ModelCache(stores.blobs, stores.settings.model_cache_bytes)


if __name__ == "__main__":
    # A batch is a great many small objects and no cycles, which the collector would walk in vain.
    gc.freeze()
    gc.set_threshold(200_000)
    host({"score": score} | TASKS, following_the_catalogue)
