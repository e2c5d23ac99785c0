"""A version as one zip file, to carry to another installation. It is data, and is not trusted."""

import io
import zipfile
from pathlib import Path

from core.errors import InputError, LimitError
from schemas.models import ModelSummary
from service.models.files import MANIFEST, VALIDATION, ModelFiles, damaged, sha256, store_model
from service.models.registry import Draft
from service.models.types import rehearse, summarise
from service.storage.stores import Stores

CHECKSUM = "manifest.sha256"
_ORIGIN = {
    "dataset",
    "dataset_sha256",
    "job",
    "derived_from",
    "holds_cases_of",
    "libraries",
    "method",
}


def export_archive(files: ModelFiles) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in files.names:
            archive.writestr(name, files.read(name))
        archive.writestr(CHECKSUM, sha256(files.read(MANIFEST)))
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
            points = files.points()
        rehearse(model)
        origin = ModelSummary(**files.summary).model_dump(include=_ORIGIN)
        summary = ModelSummary(**summarise(model, report) | origin).model_dump(mode="json")
    except InputError:
        raise
    except zipfile.BadZipFile:
        raise damaged("it is not a whole zip file made by `wardrank models export`") from None
    except Exception as error:  # Whatever a stranger's data breaks, the data is at fault.
        raise damaged(f"its contents do not make a model ({type(error).__name__})") from None
    return store_model(stores, model, summary, report, validation, points)


def _check_size(archive: zipfile.ZipFile, limit: int) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit:
        raise LimitError("file_too_large", f"The model unpacks to more than {limit:,} bytes.")
