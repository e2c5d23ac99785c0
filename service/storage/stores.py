"""Everything that a process stores things in."""

import os
import stat
import tempfile
from dataclasses import dataclass
from functools import cached_property

from core.cells.options import Limits
from service.errors import SetupError
from service.settings import Settings
from service.storage.blobs import Blobs, configured_blobs
from service.storage.database import Database
from service.storage.scratch import Scratch, require_space


@dataclass(frozen=True, eq=False)
class Stores:
    settings: Settings
    database: Database
    blobs: Blobs
    scratch: Scratch
    retry_seconds: float  # how many seconds the storing of a result may wait for an outage to end

    @classmethod
    def open(cls, settings: Settings, retry_seconds: float = 0) -> "Stores":
        """Open the stores, and make every file that this process writes private to its user."""
        os.umask(0o077)
        try:
            settings.data_dir.mkdir(parents=True, exist_ok=True)
            if settings.data_dir.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                settings.data_dir.chmod(0o700)
            scratch = Scratch(settings.data_dir / "scratch")
            blobs = configured_blobs(settings, retry_seconds)
        except OSError as error:
            raise SetupError(
                f"{error.filename} cannot be made a private folder: {error.strerror}."
            ) from error
        tempfile.tempdir = str(scratch.root)
        return cls(settings, Database.configured(settings), blobs, scratch, retry_seconds)

    def check_files(self) -> None:
        """Raise `Unavailable` unless a file could be received and stored."""
        require_space(self.scratch.root)
        self.blobs.check()

    @cached_property
    def limits(self) -> Limits:
        return Limits(
            upload_bytes=self.settings.max_upload_bytes,
            rows=self.settings.max_rows,
            columns=self.settings.max_columns,
            cases=self.settings.max_cases,
            request_bytes=self.settings.max_request_bytes,
            json_depth=self.settings.max_json_depth,
        )
