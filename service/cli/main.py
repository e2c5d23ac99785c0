"""The `wardrank` command."""

import sys

import pydantic
import typer

import wardrank
from core.errors import InputError
from service.cli import (
    access,
    datasets,
    demo,
    jobs,
    mapping,
    models,
    operation,
    record,
    scoring,
    training,
)
from service.cli.output import warn
from service.errors import Refusal, SetupError

app = typer.Typer(
    help="Train on past patients, and rank new ones by risk. Not a certified medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
models.models.add_typer(mapping.app)
for commands in (operation, demo, datasets, training, scoring, jobs, models, record, access):
    app.add_typer(commands.app)


def main() -> None:
    try:
        app()
    except SetupError as error:
        _fail(str(error))
    except (Refusal, InputError, wardrank.Error) as error:
        _fail(error.detail)
    except pydantic.ValidationError as error:  # Only settings are validated on this side.
        fault = error.errors()[0]
        setting = "".join(f"WARDRANK_{name}: ".upper() for name in fault["loc"][:1])
        _fail(f"{setting}{fault['msg'].removeprefix('Value error, ')}.")
    except OSError as error:
        _fail(f"{error.filename or 'A file'} cannot be used: {error.strerror}.")


def _fail(sentence: str) -> None:
    warn(f"Error: {sentence}")
    sys.exit(1)


if __name__ == "__main__":
    main()
