"""The translations, as tasks for the children that score large batches."""

from service.hospital.fhir.translation import read_bundle, write_assessments
from service.hospital.hooks.prefetch import read_hook_call
from service.hospital.inference.translation import read_tensors, write_tensors
from service.hospital.mapping.dry_run import dry_run
from service.hospital.translating import Translation
from service.processes.host import Task


def _task(translation: Translation) -> Task:
    return lambda stores, message, _progress: translation(stores, message)


TASKS = {
    translation.__name__: _task(translation)
    for translation in (
        read_bundle,
        write_assessments,
        read_hook_call,
        read_tensors,
        write_tensors,
        dry_run,
    )
}
