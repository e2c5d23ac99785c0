"""Temporary folders inside the private data folder. A killed process's are swept up later."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from service.failures import disk_full
from service.settings import MEBIBYTE


class Scratch:
    """Each folder is locked while in use. The lock dies with its process, and `sweep` sees that."""

    def __init__(self, root: Path) -> None:
        root.mkdir(exist_ok=True)
        self.root = root

    @contextmanager
    def folder(self) -> Iterator[Path]:
        # The root's lock keeps a sweep from seeing the folder before it is locked.
        with ExitStack() as held:
            with _locked(self.root, fcntl.LOCK_SH):
                folder = Path(tempfile.mkdtemp(dir=self.root))
                held.enter_context(_locked(folder, fcntl.LOCK_EX))
            held.callback(shutil.rmtree, folder, ignore_errors=True)
            yield folder

    def sweep(self) -> None:
        with _locked(self.root, fcntl.LOCK_EX):
            folders = [path for path in self.root.iterdir() if path.is_dir()]
        for folder in folders:
            with (
                suppress(BlockingIOError, FileNotFoundError),
                _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB),
            ):
                shutil.rmtree(folder)


def require_space(folder: Path) -> None:
    if shutil.disk_usage(folder).free < MEBIBYTE:
        raise disk_full()


def receive(upload: BinaryIO, folder: Path) -> Path:
    """Copy an upload to a named file, which a child process can open."""
    path = folder / "upload"
    with upload, path.open("wb") as copy:
        shutil.copyfileobj(upload, copy)
    return path


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
