"""The program of the API's subprocesses that read files, check jobs and revise models."""

from pathlib import Path

from core.progress import Progress
from schemas.cohorts import BandSettings
from schemas.datasets import DatasetOptions
from schemas.models import RecalibrationRequest
from schemas.red_flags import RedFlagRequest
from service.datasets import intake
from service.datasets.records import open_dataset
from service.datasets.red_flags import red_flags_for
from service.kinds import registry, specs
from service.models import exchange, revisions
from service.models.files import ModelFiles
from service.models.versions import Location
from service.processes.host import host
from service.processes.protocol import Message
from service.reports.origin import version_report
from service.reports.page import render_report
from service.reports.representation import render_representation
from service.storage.stores import Stores


def take_in(stores: Stores, message: Message, _: Progress) -> Message:
    source, options = Path(message.fields["source"]), DatasetOptions(**message.fields["options"])
    scratch, kept = Path(message.fields["scratch"]), message.fields["kept"]
    return Message(intake.take_in(stores, source, scratch, options, kept))


def check_job(stores: Stores, message: Message, _: Progress) -> Message:
    with stores.scratch.folder() as scratch:
        return Message(registry.check_job(stores, scratch, message.fields["request"]))


def red_flags(stores: Stores, message: Message, _: Progress) -> Message:
    request = RedFlagRequest(**message.fields["request"])
    with stores.scratch.folder() as scratch:
        rules = red_flags_for(open_dataset(stores, message.fields["id"], scratch).table, request)
    return Message({"red_flags": [specs.rule_fields(rule) for rule in rules]})


def render(stores: Stores, message: Message, _: Progress) -> Message:
    reference = message.fields["reference"]
    report = version_report(stores, _files(stores, message), reference)
    page = render_report if "auroc" in report else render_representation
    return Message({}, page(report, reference).encode())


def change_bands(stores: Stores, message: Message, _: Progress) -> Message:
    changes = BandSettings(**message.fields["changes"])
    draft = revisions.change_bands(
        stores, _files(stores, message), message.fields["reference"], changes
    )
    return Message(draft.to_json())


def recalibrate(stores: Stores, message: Message, _: Progress) -> Message:
    request = RecalibrationRequest(**message.fields["request"])
    draft = revisions.recalibrate(
        stores, _files(stores, message), message.fields["reference"], request
    )
    return Message(draft.to_json())


def import_model(stores: Stores, message: Message, _: Progress) -> Message:
    return Message(exchange.import_archive(stores, Path(message.fields["source"])).to_json())


def _files(stores: Stores, message: Message) -> ModelFiles:
    return ModelFiles.stored(stores.blobs, Location(**message.fields["location"]))


if __name__ == "__main__":
    tasks = (take_in, check_job, red_flags, render, change_bands, recalibrate, import_model)
    host({task.__name__: task for task in tasks})
