"""A version as one zip file, to carry to another installation. It is data, and is not trusted."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import orjson

from core.errors import InputError, LimitError
from schemas.hospital.mapping import FhirMapping
from schemas.models import ModelSummary
from service.lifecycle.drafts import Draft, store_model
from service.mappings.fit import require_fit
from service.mappings.inputs import Mapped, model_inputs
from service.mappings.revisions import as_written
from service.models.cost import warm_up
from service.models.files import MANIFEST, VALIDATION, ModelFiles, damaged, sha256
from service.models.types import ranker, summarise
from service.storage.stores import Stores

CHECKSUM = "manifest.sha256"
# Outside the manifest, since a version's mapping changes and its files do not.
MAPPING, MAPPING_CHECKSUM = "fhir-mapping.json", "fhir-mapping.sha256"
_ORIGIN = {
    "dataset",
    "dataset_sha256",
    "job",
    "derived_from",
    "revision",
    "recalibrated_on",
    "holds_cases_of",
    "libraries",
    "method",
}


def export_archive(files: ModelFiles, mapped: Mapped | None) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in files.names:
            archive.writestr(name, files.read(name))
        archive.writestr(CHECKSUM, sha256(files.read(MANIFEST)))
        if mapped:
            mapping = orjson.dumps(as_written(mapped.mapping), option=orjson.OPT_INDENT_2)
            archive.writestr(MAPPING, mapping)
            archive.writestr(MAPPING_CHECKSUM, sha256(mapping))
    return buffer.getvalue()


def import_archive(stores: Stores, path: Path) -> Draft:
    """Check every file, rebuild the model and try it out. A child process runs this."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive, stores.settings.max_upload_bytes)
            files = ModelFiles(archive.read, archive.read(CHECKSUM).decode())
            for name in files.names:
                if name.endswith(".npz"):
                    with zipfile.ZipFile(io.BytesIO(files.read(name))) as arrays:
                        _check_size(arrays, stores.settings.max_upload_bytes)
            model, report = files.model(), files.report()
            validation = files.validation() if VALIDATION in files.names else None
            points, rows, mapping = files.points(), files.rows(), _read_mapping(archive)
        warm_up(model)
        origin = ModelSummary(**files.summary).model_dump(include=_ORIGIN)
        checked = ModelSummary(**summarise(model, report) | origin, imported=True)
        if mapping:
            require_fit(mapping, checked.about, model_inputs(ranker(model)))
    except InputError:
        raise
    except zipfile.BadZipFile:
        raise damaged("it is not a whole zip file made by `wardrank models export`") from None
    except Exception as error:  # The archive is untrusted, so any failure is reported as damage.
        raise damaged(f"its contents do not make a model ({type(error).__name__})") from None
    fields = checked.model_dump(mode="json")
    draft = store_model(stores, model, fields, report, validation, points, rows)
    return replace(draft, mapping=mapping)


def _read_mapping(archive: zipfile.ZipFile) -> FhirMapping | None:
    if not {MAPPING, MAPPING_CHECKSUM} & set(archive.namelist()):
        return None
    content = archive.read(MAPPING)
    if sha256(content) != archive.read(MAPPING_CHECKSUM).decode():
        raise damaged(f"its file {MAPPING} does not match its checksum")
    return FhirMapping.model_validate_json(content)


def _check_size(archive: zipfile.ZipFile, limit: int) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise LimitError("file_too_large", f"The model unpacks to more than {limit:,} bytes.")
