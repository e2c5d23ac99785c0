"""What `like` names: an earlier data set, or a model's training data. A child process runs this."""

from dataclasses import replace

from core.cells.text import quote
from core.errors import InputError
from core.formats.state import restore
from core.ingest.earlier import Earlier, EarlierColumn, earlier_columns
from core.inputs.description import split_inputs
from schemas.datasets import DatasetOptions
from service.datasets.options import dataset_options
from service.errors import NotFound
from service.models.files import ModelFiles
from service.models.versions import Version, read_versions
from service.storage.stores import Stores
from service.storage.tables import Row, datasets

# These become the new data set's own options. All others go column by column.
_OF_THE_FILE = ("encoding", "separator", "sheet", "header_row", "footer_rows")


def resolve_like(stores: Stores, options: DatasetOptions) -> tuple[DatasetOptions, Earlier]:
    """Resolve `like` to the earlier columns, and fill in the file-level options from it."""
    like = options.like or ""
    if row := stores.database.get(datasets, like):
        title = f"the data set {quote(row.name)}"
    else:
        version = _version(stores, like)
        like, row = version.reference, training_data(stores, version)
        title = f"the training data of {like}"
        if row is None:
            model = ModelFiles.stored(stores.blobs, version.location).model()
            inputs, _ = split_inputs(model.inputs)
            title = f"the inputs of {like}, whose training data are not stored here"
            earlier = Earlier(title, tuple(map(EarlierColumn.of_input, inputs)))
            return options.model_copy(update={"like": like}), earlier
    was = DatasetOptions(**row.options)
    update = {name: getattr(was, name) for name in _OF_THE_FILE if getattr(options, name) is None}
    update |= {"like": like, "missing": list(dict.fromkeys([*was.missing, *options.missing]))}
    before = restore(row.earlier, {}) if row.earlier else None
    columns = earlier_columns(restore(row.columns, {}), dataset_options(was), before)
    earlier = Earlier(title, tuple(_own_tokens(column, was.missing) for column in columns))
    return options.model_copy(update=update), earlier


def training_data(stores: Stores, version: Version) -> Row | None:
    return stores.database.get(datasets, version.public.dataset)


def _version(stores: Stores, reference: str) -> Version:
    with stores.database.snapshot() as connection:
        versions = read_versions(connection)
    try:
        return versions.find(reference)
    except NotFound as error:  # The route exists: it is the body that names something wrongly.
        detail = f"`like` takes a data set's id or a model. {error.detail}"
        raise InputError("unknown_like", detail) from None


def _own_tokens(column: EarlierColumn, of_the_file: list[str]) -> EarlierColumn:
    """The column without the file-level missing tokens, so that a reread can remove those."""
    missing = tuple(token for token in column.spelling.missing if token not in of_the_file)
    return replace(column, spelling=replace(column.spelling, missing=missing))
