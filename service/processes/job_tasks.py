"""The program of a worker's subprocess."""

from pathlib import Path

from core.progress import Progress
from service.kinds import registry
from service.processes.host import host
from service.processes.protocol import Message
from service.storage.stores import Stores


def run_job(stores: Stores, message: Message, progress: Progress) -> Message:
    fields = message.fields
    scratch = Path(fields["scratch"])
    return Message(registry.run_job(stores, scratch, fields["job"], fields["request"], progress))


if __name__ == "__main__":
    host({"run_job": run_job})
