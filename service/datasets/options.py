"""How to read a file, in core's terms."""

from core.cells.options import ColumnOptions, ReadOptions
from schemas.common import plain_fields
from schemas.datasets import DatasetOptions, FileOptions


def file_options(options: FileOptions) -> ReadOptions:
    return ReadOptions(**{name: getattr(options, name) for name in FileOptions.model_fields})


def dataset_options(options: DatasetOptions) -> ReadOptions:
    columns = {name: ColumnOptions(**plain_fields(item)) for name, item in options.columns.items()}
    return ReadOptions(
        **plain_fields(options, *DatasetOptions.model_fields.keys() - {"name", "like", "columns"}),
        columns=columns,
    )
