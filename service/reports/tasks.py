"""A version's report as a page. A child process draws it."""

from service.models.files import ModelFiles
from service.models.versions import Version
from service.reports.origin import version_report
from service.storage.stores import Stores


def draw_report(stores: Stores, version: Version) -> str:
    # Imported here, so that the API's own process never loads the plotting library.
    from service.reports.page import render_report

    files = ModelFiles.stored(stores.blobs, version.location)
    report = version_report(stores, files, version.reference)
    return render_report(report, version.reference)
